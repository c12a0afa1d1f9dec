#!/usr/bin/env bash
# callgrind.sh switches|atomics: the instructions and atomic operations that a
# backend executes per commit. It runs alone, so the machine's load hardly matters.
#
#   switches  on the stock server, and on the patched one with each switch off and on
#   atomics   on stock PostgreSQL 15, and with only the patch for atomic insert positions
. "$(dirname "$0")/lib.sh"
. "$ROOT/scripts/clusters.sh"

commits=1000
message() { echo "SELECT pg_logical_emit_message(true, 't', repeat('0', $1))"; }

# session_totals STATEMENT TIMES
session_totals() {
	local pid
	"$BIN/pgbench" --no-vacuum --protocol=prepared --transactions="$2" --file=- "$(connection_to counted)" <<<"$1" >/dev/null
	pid=$(sed -n 's/.*\[\([0-9]*\)\] LOG:  connection authorized.*pgbench.*/\1/p' "$SANDBOX/counted/server.log" | tail -n 1)
	timeout 60 tail --pid="$pid" --sleep-interval=0.05 -f /dev/null
	sed -n 's/^totals: //p' "$SANDBOX/callgrind.$pid"
}

# count LABEL FLAVOR STATEMENT [SETTING...]: the difference between two sessions leaves out connecting.
count() {
	local short long
	BIN=$(reachable "$BUILD/$2$PG_MAJOR")/bin
	init_node counted "log_connections = on" "autovacuum = off" "${@:4}"
	start_node counted valgrind --quiet --tool=callgrind --collect-bus=yes --trace-children=yes \
		--callgrind-out-file="$SANDBOX/callgrind.%p"
	sql counted "CREATE TABLE t (n integer)" "CREATE TABLE one AS SELECT 0 AS n"
	# The first session also builds the caches that later ones read from a file.
	session_totals "$3" 1 >/dev/null
	short=$(session_totals "$3" 100)
	long=$(session_totals "$3" $((100 + commits)))
	remove_sandbox "$SANDBOX/counted"
	awk -v label="$1" -v n="$commits" '{ printf "%-28s %12.0f %18.1f\n", label, ($3 - $1) / n, ($4 - $2) / n }' <<<"$short $long"
}

switches() {
	local loaded="shared_preload_libraries = pg_waltune" on=("waltune.insert_lock_wait = scalable" "waltune.group_flush = adaptive")
	local update="UPDATE one SET n = n + 1" setting
	count "message, stock" stock "$(message 64)"
	count "  patched, switches off" pg "$(message 64)" "$loaded"
	for setting in insert_lock_wait={earlier,together,ahead,scalable} group_flush={queue,adaptive}; do
		count "  ${setting#*=}" pg "$(message 64)" "$loaded" "waltune.$setting"
	done
	count "  scalable and adaptive" pg "$(message 64)" "$loaded" "${on[@]}"
	count "  the same with 128 locks" pg "$(message 64)" "$loaded" "${on[@]}" "waltune.insert_locks = 128"
	count "update, stock" stock "$update"
	count "  stock, adaptive sequences" stock "$update" "$loaded" "waltune.sequence_logging = adaptive"
	count "  patched, not preloaded" pg "$update"
	count "  patched, switches off" pg "$update" "$loaded"
	count "  early release" pg "$update" "$loaded" "waltune.early_release = on"
}

atomics() {
	for flavor in stock atomic; do
		count "16 B message, $flavor" "$flavor" "$(message 16)"
		count "16 kB message, $flavor" "$flavor" "$(message 16384)"
		count "100-row insert, $flavor" "$flavor" "INSERT INTO t SELECT generate_series(1, 100)"
	done
}

"$ROOT/scripts/install-packages.sh" callgrind
shopt -s inherit_errexit
make_throwaway_sandbox
printf '%-28s %12s %18s\n' "per commit" instructions "atomic operations"
"$1"
