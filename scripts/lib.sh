# shellcheck shell=bash
# Paths, messages and logged steps for every script.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
BUILD=$ROOT/build
LOGS=$BUILD/logs
PG_MAJOR=${PG_MAJOR:-18}
JOBS=${JOBS:-$(nproc)}
export PG_MAJOR JOBS

# What the calling make and the user's libpq were told is not meant for
# PostgreSQL's build or for our clusters.
unset MAKEFLAGS MAKELEVEL MFLAGS MAKEOVERRIDES
unset PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGDATA PGOPTIONS PGSERVICE \
	PGSSLMODE PGREQUIRESSL PGTARGETSESSIONATTRS

say() { printf '%s\n' "$*" >&2; }

# die CAUSE [CURE...]
die() {
	say "error: $1"
	shift
	local line
	for line in "$@"; do say "  $line"; done
	exit 1
}

is_root() { [ "$(id -u)" -eq 0 ]; }

# Make, the linker's run path and pg_regress all split or expand a path that
# holds anything else.
require_plain_path() {
	case $1 in
	*[!A-Za-z0-9_./+@-]*)
		die "PostgreSQL's build cannot handle the path \"$1\"" \
			"It holds a space or another character that make or the shell treats specially." \
			"Use a path of only ASCII letters, digits and _ . / + @ -"
		;;
	esac
}

require_plain_path "$ROOT"
[ -d "$ROOT/patches/$PG_MAJOR" ] ||
	die "there is no patch series for PostgreSQL $PG_MAJOR" \
		"Set PG_MAJOR to one of: $(cd "$ROOT/patches" && echo *)"

# shellcheck disable=SC2034 # read by the scripts that source this file
VERSION=$(sed -n "s/^default_version *= *'\(.*\)'/\1/p" "$ROOT/pg_waltune.control")

# Downloads outlive the checkout where the user has a cache folder.
cache_dir() {
	local dir=${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/pg_waltune
	if ! mkdir -p "$dir" 2>/dev/null || [ ! -w "$dir" ]; then
		dir=$BUILD/cache
		mkdir -p "$dir"
	fi
	echo "$dir"
}

# at_exit FUNCTION: runs it however the script ends, last registered first.
EXIT_ACTIONS=()
at_exit() { EXIT_ACTIONS=("$1" "${EXIT_ACTIONS[@]}"); }
run_exit_actions() {
	trap '' INT TERM HUP PIPE
	local action
	for action in "${EXIT_ACTIONS[@]}"; do "$action" || true; done
}
trap run_exit_actions EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM

STEP_PID=
end_step() {
	[ -n "$STEP_PID" ] || return 0
	kill -TERM -- "-$STEP_PID" 2>/dev/null || return 0
	wait "$STEP_PID"
}

# step LOG TITLE COMMAND...
# Runs a long command with its output in build/logs/LOG.log and its running
# time on the screen. A failure shows the end of the log and ends the script.
step() {
	local log=$LOGS/$1.log title=$2 start=$SECONDS status=0 ticker
	shift 2
	mkdir -p "$LOGS"
	# A step ends before whatever it uses is cleaned up.
	[ "${EXIT_ACTIONS[0]:-}" = end_step ] || at_exit end_step

	# Job control gives the step a process group, so that it can be ended whole.
	set -m
	("$@") </dev/null >"$log" 2>&1 &
	STEP_PID=$!
	show_progress "$title" "$log" "$STEP_PID" &
	ticker=$!
	set +m
	wait "$STEP_PID" || status=$?
	STEP_PID=
	kill -TERM -- "-$ticker" 2>/dev/null || true
	wait "$ticker" 2>/dev/null || true

	if [ -t 2 ]; then printf '\r\033[K' >&2; fi
	if [ "$status" -ne 0 ]; then
		say "$title: failed"
		tail -n "${LOG_TAIL:-40}" "$log" | sed 's/^/  | /' >&2
		die "$title failed" "The whole log is ${log#"$ROOT"/}"
	fi
	say "$title: done in $((SECONDS - start)) s"
}

show_progress() {
	local title=$1 log=$2 pid=$3 elapsed=0
	while kill -0 "$pid" 2>/dev/null; do
		if [ -t 2 ]; then
			printf '\r\033[K%s: %d s, %d lines of log' "$title" "$elapsed" "$(wc -l <"$log")" >&2
		elif [ "$elapsed" -gt 0 ] && [ $((elapsed % 30)) -eq 0 ]; then
			say "$title: $elapsed s, $(wc -l <"$log") lines of log"
		fi
		sleep 1
		elapsed=$((elapsed + 1))
	done
}

# Sends every compiler through ccache without writing ccache into the
# installed PGXS, and lets builds in different folders share its entries.
use_ccache() {
	local links=$BUILD/ccache-bin compiler
	mkdir -p "$links"
	for compiler in cc c++ gcc g++; do
		[ -e "$links/$compiler" ] || ln -sf "$(command -v ccache)" "$links/$compiler"
	done
	PATH=$links:$PATH
	export CCACHE_DIR=${CCACHE_DIR:-$(cache_dir)/ccache} CCACHE_BASEDIR=$ROOT CCACHE_NOHASHDIR=1
}

# PostgreSQL frees little before it exits, measures its stack by the addresses
# of variables, and is started with our own libraries preloaded. Even pg_config
# fails without these options.
use_sanitizers() {
	export ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:verify_asan_link_order=0:abort_on_error=1
	export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
}

# lock NAME: two makes at once take turns, until the script ends.
lock() {
	local descriptor
	mkdir -p "$BUILD/locks"
	exec {descriptor}>"$BUILD/locks/$1"
	flock -n "$descriptor" || {
		say "Waiting for another run to finish with $1"
		flock "$descriptor"
	}
}
