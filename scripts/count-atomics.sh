#!/usr/bin/env bash
# Counts the instructions and atomic operations of a commit under callgrind, on
# stock PostgreSQL 15 and with only the patch for atomic insert positions. One
# backend runs alone, so the counts do not depend on the machine's load.
export PG_MAJOR=15
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/sandbox.sh
. "$ROOT/scripts/sandbox.sh"

commits=100
declare -A statements=(
	["16 B message"]="SELECT pg_logical_emit_message(true, 't', repeat('0', 16)) IS NULL"
	["16 kB message"]="SELECT pg_logical_emit_message(true, 't', repeat('0', 16384)) IS NULL"
	["100-row insert"]="INSERT INTO t SELECT generate_series(1, 100)"
)

# The stock build with one patch applied, and only the backend built again.
build_atomic() {
	cp -a "$BUILD/trees/stock15" "$SANDBOX/tree"
	patch --directory="$SANDBOX/tree" --strip=1 --input="$(echo "$ROOT"/patches/15/0300-*.patch)"
	make -C "$SANDBOX/tree/src/backend" -j"$JOBS" postgres
	cp "$SANDBOX/tree/src/backend/postgres" "$SANDBOX/atomic/bin/"
}

single_user() { as_server_user "$@" --single -F -D "$SANDBOX/data" postgres >"$SANDBOX/backend.log" 2>&1; }

# count ARM STATEMENT TIMES: prints the instructions and atomic operations of the whole run.
count() {
	rm -rf "$SANDBOX/data"
	cp -a "$SANDBOX/template" "$SANDBOX/data"
	for ((i = 0; i < $3; i++)); do echo "$2"; done |
		single_user valgrind --tool=callgrind --collect-bus=yes --callgrind-out-file=counts "$SANDBOX/$1/bin/postgres"
	if grep ERROR "$SANDBOX/backend.log" >&2; then die "the statement failed on $1"; fi
	sed -n 's/^summary: //p' "$SANDBOX/counts"
}

"$ROOT/scripts/install-packages.sh" server bench callgrind
"$ROOT/scripts/build-postgres.sh" stock
make_throwaway_sandbox
umask 022
cp -a "$BUILD/stock15" "$SANDBOX/stock"
cp -a "$BUILD/stock15" "$SANDBOX/atomic"
step atomic-build "Building the backend with 0300 alone" build_atomic

as_server_user "$SANDBOX/stock/bin/initdb" --no-sync --no-locale "$SANDBOX/data" >/dev/null 2>&1
single_user "$SANDBOX/stock/bin/postgres" <<<"CREATE TABLE t (n integer)"
mv "$SANDBOX/data" "$SANDBOX/template"

# The difference between two runs leaves out starting and stopping.
printf '%-16s %-8s %14s %18s\n' workload server instructions "atomic operations"
for workload in "16 B message" "16 kB message" "100-row insert"; do
	for arm in stock atomic; do
		short=$(count "$arm" "${statements[$workload]}" "$commits")
		long=$(count "$arm" "${statements[$workload]}" $((2 * commits)))
		awk -v workload="$workload" -v arm="$arm" -v commits="$commits" \
			'{ printf "%-16s %-8s %14.0f %18.1f\n", workload, arm, ($3 - $1) / commits, ($4 - $2) / commits }' <<<"$short $long"
	done
done
