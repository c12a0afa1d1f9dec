#!/usr/bin/env bash
# cluster.sh start|psql|stop: a local cluster with every switch on. Its data
# stays from one start to the next, in the folder that build/cluster18 links to.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/sandbox.sh
. "$ROOT/scripts/sandbox.sh"
# shellcheck source=scripts/nodes.sh
. "$ROOT/scripts/nodes.sh"

link=$BUILD/cluster$PG_MAJOR
SANDBOX=$(readlink "$link" || true)
BIN=$BUILD/pg$PG_MAJOR/bin

# Once a temporary folder has been swept away, anyone may reuse its name.
exists() { [ -n "$SANDBOX" ] && [ "$(stat --format=%U:%F "$SANDBOX" 2>/dev/null)" = "$SERVER_USER:directory" ]; }
is_running() { exists && postmaster_in "$SANDBOX/local/data" >/dev/null; }

remove_if_unfinished() { [ "$(readlink "$link")" = "$SANDBOX" ] || remove_sandbox; }
stop_if_unfinished() { [ -n "${started:-}" ] || stop_sandbox_servers; }

start() {
	local is_new=false
	"$ROOT/scripts/build.sh" pg
	if ! exists; then
		is_new=true
		make_sandbox
		at_exit remove_if_unfinished
	fi
	at_exit stop_if_unfinished
	rm -rf "$SANDBOX/installations"
	BIN=$(reachable_prefix "$BIN")/bin
	install --mode=644 "$ROOT/pg_waltune.conf" "$SANDBOX"
	if $is_new; then init_node local "include '$SANDBOX/pg_waltune.conf'"; fi
	start_node local
	if $is_new; then sql local "CREATE EXTENSION pg_waltune"; fi
	ln -sfn "$SANDBOX" "$link"
	started=yes
}

describe() {
	say "The cluster is running. Its data is in $SANDBOX/local/data"
	say "  make psql    a prompt; try: TABLE waltune.status;"
	say "  make stop    stops it and keeps the data"
	say "Other clients connect with \"$(connection_to local)\"."
}

case ${1:-} in
start)
	is_running || start
	describe
	;;
psql)
	is_running || die "the cluster is not running" "Run \"make start\" first."
	exec "$BIN/psql" "$(connection_to local)"
	;;
stop)
	if is_running; then
		BIN=$(dirname "$(as_server_user readlink "/proc/$(postmaster_in "$SANDBOX/local/data")/exe")")
		control_node local stop --mode=fast
		say "Stopped. To discard its data too, remove $SANDBOX"
	else
		say "The cluster is not running."
	fi
	;;
*) die "usage: cluster.sh start|psql|stop" ;;
esac
