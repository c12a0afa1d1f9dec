#!/usr/bin/env bash
# A plain reader's latency beside a crowd that upserts its row, on stock and with early release.
# Both loads run at fixed rates, and every sync takes a simulated 2 ms more. A second stock server
# is the control: it shows how far the machine alone moves a ratio.
. "$(dirname "$0")/lib.sh"
. "$ROOT/scripts/clusters.sh"

writers=${WRITERS:-256}
# Nearer to its limit, stock falls behind for good after any hiccup, and the rates are no longer equal.
writes_per_second=${RATE:-200}
rounds=${ROUNDS:-15}
reads_per_second=1000
seconds=4
percentiles=(50 90 99)
arms=(stock ours control)

# load NAME SCRIPT OPTION...: replaces this process.
load() {
	exec "$BIN/pgbench" --no-vacuum --protocol=prepared --file=- "${@:3}" "$(connection_to "$1")" <<<"$2" >/dev/null
}

# await NAME CONDITION
await() {
	local deadline=$((SECONDS + 60))
	until [ "$(sql "$1" "SELECT $2")" = t ]; do
		[ "$SECONDS" -lt "$deadline" ] || die "after a minute, this is still false on $1: $2" "Raise RATE or lower WRITERS."
		sleep 0.1
	done
}

# measure NAME: the writes a second, then the reader's percentiles in microseconds from each read's scheduled start.
measure() {
	local log=$SANDBOX/reads writing
	local progress="SELECT n, extract(epoch FROM now()) FROM counter" before after
	sql "$1" "TRUNCATE counter" "INSERT INTO counter VALUES (1, 0)"
	load "$1" "INSERT INTO counter VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = counter.n + 1" \
		--client="$writers" --rate="$writes_per_second" --time=$((seconds + 120)) &
	writing=$!

	# Sessions that connect, plan or exit would take more of the CPUs than all that is measured.
	await "$1" "n > 2 * $writers FROM counter"
	before=$(sql "$1" "$progress")
	(load "$1" "SELECT n FROM counter WHERE id = 1" --rate="$reads_per_second" --time="$seconds" --log --log-prefix="$log")
	after=$(sql "$1" "$progress")
	kill "$writing" || die "the writers of $1 ended early" "Their error is above."
	await "$1" "count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"

	awk -F'|' '{ printf "%d", ($3 - $1) / ($4 - $2) }' <<<"$before|$after"
	cut -d' ' -f3 "$log".* | sort -n | awk -v percentiles="${percentiles[*]}" '{ value[NR] = $1 }
		END { for (i = 1; i <= split(percentiles, p); i++) printf " %d", value[int(NR * p[i] / 100)]; print "" }'
	rm "$log".*
}

# start_arm NAME FLAVOR [SETTING...]
start_arm() {
	BIN=$(reachable "$BUILD/$2$PG_MAJOR")/bin
	init_node "$1" "max_connections = $((writers + 10))" "autovacuum = off" "${@:3}"
	start_node "$1" "LD_PRELOAD=$SANDBOX/fsync_delay.so" PG_WALTUNE_FSYNC_DELAY_US=2000
	sql "$1" "CREATE TABLE counter (id int PRIMARY KEY, n bigint)"
}

# summarize FORMAT: the median of the input, and the sign test's 95% interval.
summarize() {
	sort -g | awk -v f="$1" '{ value[NR] = $1 }
		END { term = tail = 0.5 ^ NR
			for (out = 0; (tail += (term *= (NR - out) / (out + 1))) <= 0.025; out++);
			printf "%-24s", sprintf(f " (" f " to " f ")", (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2, value[out + 1], value[NR - out]) }'
}

# figures NAME COLUMN: one for each round.
figures() { cut -d' ' -f"$2" "$SANDBOX/$1.rounds"; }

# print_row TITLE COLUMN
print_row() {
	local name
	printf '%-24s' "$1"
	figures stock "$2" | summarize %d
	for name in ours control; do
		paste <(figures "$name" "$2") <(figures stock "$2") | awk '{ print $1 / $2 }' | summarize %.2f
	done
	echo
}

[[ $rounds =~ ^[1-9][0-9]*$ && $rounds -ge 6 ]] || die "ROUNDS is \"$rounds\"" "An interval takes at least 6."
shopt -s inherit_errexit
export LC_ALL=C
make_throwaway_sandbox
build_fsync_delay
start_arm stock stock
start_arm control stock
start_arm ours pg "shared_preload_libraries = 'pg_waltune'" "waltune.early_release = on"
sync --file-system "$SANDBOX"

for ((round = 1; round <= rounds; round++)); do
	for name in "${arms[@]}"; do
		measure "$name" >>"$SANDBOX/$name.rounds"
		say "Round $round of $rounds, $name: $(tail -n 1 "$SANDBOX/$name.rounds")"
	done
	arms=("${arms[@]:1}" "${arms[0]}")
done

printf '%-24s%-24s%-24s%s\n' '' Stock 'Ours over stock' 'Control over stock'
print_row 'Writes a second' 1
for i in "${!percentiles[@]}"; do print_row "Read p${percentiles[i]}, microseconds" $((i + 2)); done
