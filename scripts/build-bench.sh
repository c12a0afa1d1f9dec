#!/usr/bin/env bash
# build-bench.sh [check [TEST...]]: builds pg_waltune_bench and installs it in
# the patched server; "check" also runs its tests there.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

make_bench() {
	make -C "$ROOT/bench" --no-print-directory -j"$JOBS" \
		PG_CONFIG="$BUILD/pg$PG_MAJOR/bin/pg_config" BUILD_DIR="$BUILD/bench" "$@"
}

lock bench
"$ROOT/scripts/install-packages.sh" bench
use_ccache
step bench-build "Building pg_waltune_bench" make_bench install
[ "${1:-}" = check ] || exit 0
shift

"$ROOT/scripts/install-packages.sh" test
step bench-tests-build "Building its tests" make_bench unit-tests
make_bench check ${1+"TESTS=$(realpath -- "$@" | xargs)"}
