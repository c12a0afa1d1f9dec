#!/usr/bin/env bash
# Every check of the patched and the stock PostgreSQL 18, from nothing.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/checks.sh
. "$ROOT/scripts/checks.sh"

"$ROOT/scripts/install-packages.sh" server bench test lint
for flavor in test stock pg; do "$ROOT/scripts/build.sh" "$flavor"; done

check lint
check check-unit SANITIZE=address,undefined
check check-spin
check check-threads
check check-regress
check check-regress FLAVOR=stock
check check-tap
check check-tap FLAVOR=stock "TESTS=t/status.pl t/install_stock.pl t/install_interface.pl"
check check-core TESTS=replica
check check-core TESTS=minimal
check trust-world "SUITES=src/test/recovery/t/001_stream_rep.pl src/test/recovery/t/018_wal_optimize.pl"
check trust-patches
check check-bench
check check-install

report_checks
