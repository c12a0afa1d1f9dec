#!/usr/bin/env bash
# Runs a command beside a disposable cluster. The build puts the two files that
# this one sources in their place, and installs the result as pg_waltune_run.
callers_environment=$(export -p)
. scripts/base.sh
. scripts/clusters.sh

# As with env and timeout, so that it cannot be taken for the command's own.
FAILURE_STATUS=125
set -E
trap 'exit "$FAILURE_STATUS"' ERR

usage() {
	cat <<-'END'
		pg_waltune_run runs a command beside a disposable PostgreSQL cluster.

		Usage:
		  pg_waltune_run [--set NAME=VALUE]... -- COMMAND [ARGUMENT]...

		Options:
		  --set NAME=VALUE  a server setting; shared_preload_libraries adds to the list
		  -V, --version     output version information, then exit
		  -?, --help        show this help, then exit

		The cluster is UTF8, has pg_waltune's switches on and syncs nothing to disk. It
		lives under TMPDIR, or else /var/tmp, until the command ends. The command finds
		it through DATABASE_URL or PGHOST, PGPORT, PGUSER and PGDATABASE.

		The exit status is the command's, or 125 if the cluster could not be set up.
	END
}

declare -A settings=([wal_level]=minimal [fsync]=off [synchronous_commit]=off [full_page_writes]=off [port]=5432)
libraries=pg_waltune
given=()

take_setting() {
	[[ $1 =~ ^([A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)?)\ *=\ *(.*)$ ]] ||
		die "--set takes NAME=VALUE, not \"$1\"" "For example: --set work_mem=64MB"
	local name=${BASH_REMATCH[1],,} value=${BASH_REMATCH[3]}
	# As it would stand in postgresql.conf.
	if [[ $value =~ ^\'(.*)\'$ ]]; then value=${BASH_REMATCH[1]//"''"/"'"}; fi
	case $name in
	shared_preload_libraries) libraries+=${value:+,$value} ;;
	unix_socket_directories | data_directory) die "\"$name\" cannot be set" "TMPDIR chooses where the cluster lives." ;;
	*) settings[$name]=$value ;;
	esac
	given+=("$name")
}

# setting_line NAME VALUE
setting_line() {
	local value=${2//\\/\\\\}
	value=${value//$'\n'/\\n}
	printf "%s = '%s'\n" "$1" "${value//"'"/"''"}"
}

configuration() {
	local name
	cat "$("$BIN/pg_config" --sharedir)/extension/pg_waltune.conf"
	if [ "${settings[wal_level],,}" = minimal ]; then echo "max_wal_senders = 0"; fi
	for name in "${!settings[@]}"; do setting_line "$name" "${settings[$name]}"; done
	setting_line shared_preload_libraries "$libraries"
}

make_sandboxes() {
	local installation=${BIN%/*}
	# A copy of the programs goes elsewhere than TMPDIR, since a tmpfs often forbids running any.
	if ! server_user_can -x "$BIN/postgres"; then
		TMPDIR='' make_throwaway_sandbox
		installation=$(reachable "$installation")
		BIN=$installation/bin
	fi
	make_throwaway_sandbox
}

# Cleans up even after SIGKILL, from a process group of its own.
start_janitor() {
	set -m
	{
		tail --pid=$$ --sleep-interval=0.2 --follow /dev/null
		eval "$EXIT_ACTIONS"
	} </dev/null &>/dev/null &
	set +m
	disown
	EXIT_ACTIONS+="kill -KILL -- -$! 2>/dev/null || true"
}

start_cluster() {
	local lines unused name refused=
	lines=$(configuration)
	init_node run "$lines"
	start_node run || die "the server does not start${given:+ with these settings: ${given[*]}}" "Its log is above."
	export PGPORT=${settings[port]}
	# The server only warns of an extension's setting that is misspelled or out of range.
	unused=$(sql run "SELECT string_agg(name, ' ') FROM pg_file_settings WHERE error IS NOT NULL AND name LIKE '%.%'") ||
		die "the server takes no connection${given:+ with these settings: ${given[*]}}"
	for name in ${unused,,}; do [[ " ${given[*]} " != *" $name "* ]] || refused+=${refused:+ }$name; done
	if [ -n "$refused" ]; then
		grep -E 'WARNING|DETAIL|HINT' "$SANDBOX/run/server.log" | sed 's/^/  | /' >&2 || true
		die "the server refuses these settings: $refused"
	fi
	[ -z "$unused" ] || say "This server lacks the patches for: $unused"
	# Frameworks drop and create their database while connected to "postgres", so it must be another.
	sql run "SET default_transaction_read_only = off" "SET synchronous_commit = local" "SET statement_timeout = 0" \
		"ALTER ROLE postgres PASSWORD '$PGPASSWORD'" "CREATE DATABASE $PGDATABASE"
}

become_command() {
	local url="postgresql:///$PGDATABASE?host=${SANDBOX//+/%2B}/run&port=$PGPORT&user=postgres" ours
	ours=(PGHOST="$SANDBOX/run" PGPORT="$PGPORT" PGUSER=postgres PGDATABASE="$PGDATABASE" PGPASSWORD="$PGPASSWORD"
		PGDATA="$SANDBOX/run/data" DATABASE_URL="$url" PATH="$own_bin:$PATH")
	# This script's variables may have the names of the caller's.
	eval "$callers_environment"$'\n'"unset ${CONNECTION_VARIABLES[*]}; export ${ours[*]@Q}" 2>/dev/null || true
	# A command in the background would start with these two ignored.
	trap - INT QUIT ERR
	exec "$@"
}

run_command() {
	local signal pid status=0 interrupted=yes
	become_command "$@" <&0 &
	pid=$!
	for signal in HUP INT QUIT TERM USR1 USR2; do
		# A terminal sends Ctrl-C to the command itself, and a second would cut its clean-up short.
		# shellcheck disable=SC2064 # each trap has its own signal
		if [[ -t 0 && $signal =~ INT|QUIT ]]; then
			trap 'interrupted=yes' "$signal"
		else
			trap "interrupted=yes; kill -$signal $pid 2>/dev/null || true" "$signal"
		fi
	done
	while [ -n "$interrupted" ]; do
		interrupted='' status=0
		wait "$pid" 2>/dev/null || status=$?
	done
	exit "$status"
}

while [[ ${1:-} == -* ]]; do
	case $1 in
	--set) take_setting "${2:-}" && shift ;;
	--set=*) take_setting "${1#*=}" ;;
	-V | --version) echo "pg_waltune_run @VERSION@" && exit ;;
	-\? | -h | --help) usage && exit ;;
	--) shift && break ;;
	*) die "there is no option \"$1\"" "Try \"pg_waltune_run --help\"." ;;
	esac
	shift
done
[ $# -gt 0 ] || die "no command is given" "For example: pg_waltune_run -- psql"

own_bin=$(dirname "$(realpath "$0")")
BIN=$own_bin
PGDATABASE=disposable
PGPASSWORD=$(od --address-radix=n --read-bytes=16 --format=x8 /dev/urandom | tr -d ' ')
make_sandboxes
start_janitor
start_cluster
run_command "$@"
