#!/usr/bin/env bash
# Builds pg_waltune_bench and installs it beside the patched server.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

lock bench
"$ROOT/scripts/install-packages.sh" bench
use_ccache
step bench-build "Building pg_waltune_bench" make -C "$ROOT/bench" -j"$JOBS" \
	PG_CONFIG="$BUILD/pg$PG_MAJOR/bin/pg_config" BUILD_DIR="$BUILD/bench" install
