#!/usr/bin/env bash
# Counts, with callgrind, the instructions that a backend executes for one small
# commit: on the stock server, and on the patched one with the switches off and on.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/sandbox.sh
. "$ROOT/scripts/sandbox.sh"

commits=2000
loaded="-c shared_preload_libraries=pg_waltune"
switched_on="$loaded -c waltune.insert_lock_wait=scalable -c waltune.group_flush=adaptive"

# session_total PREFIX COMMITS: the instructions of a backend that commits that often.
session_total() {
	local log=$SANDBOX/server.log pid
	as_server_user "$1/bin/pgbench" --host="$SANDBOX" --no-vacuum --protocol=prepared \
		--transactions="$2" --file="$SANDBOX/commit.sql" postgres >/dev/null
	pid=$(sed -n 's/.*\[\([0-9]*\)\] LOG:  connection authorized.*pgbench.*/\1/p' "$log" | tail -n 1)
	timeout 60 tail --pid="$pid" --sleep-interval=0.05 -f /dev/null
	sed -n 's/^totals: //p' "$SANDBOX/callgrind.$pid"
}

# per_commit PREFIX OPTIONS: the difference between two sessions leaves out connecting.
per_commit() {
	local prefix=$1 data=$SANDBOX/data short long
	rm -rf "$data"
	as_server_user cp -r "$SANDBOX/template" "$data"
	# shellcheck disable=SC2086 # the options are words
	as_server_user valgrind --quiet --tool=callgrind --callgrind-out-file="$SANDBOX/callgrind.%p" \
		"$prefix/bin/postgres" -D "$data" -k "$SANDBOX" -c listen_addresses= -c log_connections=on \
		-c autovacuum=off $2 >"$SANDBOX/server.log" 2>&1 &
	until as_server_user "$prefix/bin/pg_isready" --quiet --host="$SANDBOX" --dbname=postgres; do
		kill -0 $! 2>/dev/null || die "the server did not start" "$(tail "$SANDBOX/server.log")"
		sleep 0.2
	done
	# The first session also builds the caches that later ones read from a file.
	session_total "$prefix" 1 >/dev/null
	short=$(session_total "$prefix" 100)
	long=$(session_total "$prefix" $((100 + commits)))
	as_server_user "$prefix/bin/pg_ctl" --silent --pgdata="$data" stop
	echo $(((long - short) / commits))
}

# report LABEL INSTRUCTIONS
report() { awk -v label="$1" -v n="$2" -v base="$baseline" 'BEGIN { printf "%-28s %8d %8.4f\n", label, n, n / base }'; }

"$ROOT/scripts/install-packages.sh" callgrind
shopt -s inherit_errexit
export LC_ALL=C
make_throwaway_sandbox
stock=$(reachable_prefix "$BUILD/stock$PG_MAJOR/bin")
patched=$(reachable_prefix "$BUILD/pg$PG_MAJOR/bin")
as_server_user "$stock/bin/initdb" --auth=trust --no-sync "$SANDBOX/template" >/dev/null
echo "SELECT pg_logical_emit_message(true, 't', repeat('0', 64))" >"$SANDBOX/commit.sql"
hand_over "$SANDBOX/commit.sql"

echo "Instructions a commit, and their ratio to stock"
baseline=$(per_commit "$stock" "")
report "stock" "$baseline"
count=$(per_commit "$patched" "$loaded")
report "patched, switches off" "$count"
count=$(per_commit "$patched" "$switched_on")
report "scalable and adaptive" "$count"
count=$(per_commit "$patched" "$switched_on -c waltune.insert_locks=128")
report "the same with 128 locks" "$count"
