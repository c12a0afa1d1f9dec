# shellcheck shell=bash
# Named clusters inside the sandbox. Each keeps its data, its log and its socket
# in $SANDBOX/NAME and opens no TCP port. Set BIN to the server's bin folder.

# add_settings NAME LINE...
add_settings() {
	local node=$SANDBOX/$1
	shift
	printf '%s\n' "$@" >>"$node/data/postgresql.conf"
}

listen_privately() { add_settings "$1" "listen_addresses = ''" "unix_socket_directories = '$SANDBOX/$1'"; }

# init_node NAME [LINE...]
init_node() {
	local name=$1 node=$SANDBOX/$1
	shift
	as_server_user mkdir -p "$node"
	as_server_user "$BIN/initdb" --username=postgres --auth=trust --no-locale --encoding=UTF8 \
		--no-instructions "$node/data" >"$node/initdb.log" 2>&1 || node_failed "$name" "be created" initdb.log
	listen_privately "$name"
	add_settings "$name" "$@"
}

# node_failed NAME VERB LOG
node_failed() {
	tail -n 20 "$SANDBOX/$1/$3" | sed 's/^/  | /' >&2
	die "the cluster \"$1\" could not $2" "The end of its log is above."
}

# start_node NAME [VARIABLE=VALUE...]
start_node() {
	local name=$1 node=$SANDBOX/$1
	shift
	as_server_user env "$@" "$BIN/pg_ctl" start --silent --pgdata="$node/data" --log="$node/server.log" ||
		node_failed "$name" start server.log
}

# control_node NAME ACTION [OPTION...]: pg_ctl's stop, promote and the like.
control_node() {
	local node=$SANDBOX/$1
	shift
	as_server_user "$BIN/pg_ctl" "$@" --silent --pgdata="$node/data"
}

connection_to() { echo "host=$SANDBOX/$1 user=postgres dbname=postgres"; }

# sql NAME STATEMENT...: each in its own transaction; prints the rows.
sql() {
	local name=$1 statement commands=()
	shift
	for statement in "$@"; do commands+=(--command="$statement"); done
	"$BIN/psql" --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 \
		"${commands[@]}" "$(connection_to "$name")"
}

# start_sync_standby NAME PRIMARY
start_sync_standby() {
	local name=$1 primary=$2 deadline=$((SECONDS + 60))
	as_server_user mkdir -p "$SANDBOX/$name"
	as_server_user "$BIN/pg_basebackup" --dbname="$(connection_to "$primary")" --checkpoint=fast \
		--no-sync --write-recovery-conf --pgdata="$SANDBOX/$name/data"
	listen_privately "$name"
	start_node "$name"
	sql "$primary" "ALTER SYSTEM SET synchronous_standby_names = '*'" "SELECT pg_reload_conf()" >/dev/null
	until [ "$(sql "$primary" "SELECT sync_state FROM pg_stat_replication")" = sync ]; do
		[ "$SECONDS" -lt "$deadline" ] || node_failed "$name" "become synchronous" server.log
		sleep 0.1
	done
}
