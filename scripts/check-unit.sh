#!/usr/bin/env bash
# Builds and runs the models' unit tests. GTEST_FILTER picks some of them;
# SANITIZE=thread or SANITIZE=address,undefined builds them with sanitizers.
. "$(dirname "$0")/lib.sh"

folder=build/unit${SANITIZE:+-${SANITIZE//,/-}}

lock unit
"$ROOT/scripts/install-packages.sh" server test
use_ccache
step unit-build "Building the unit tests" \
	make -C "$ROOT" -f t/unit/Makefile -j"$JOBS" OUT="$folder" SANITIZE="${SANITIZE:-}"
"$ROOT/$folder/unit_tests" --gtest_brief=1
