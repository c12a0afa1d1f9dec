#!/usr/bin/env bash
# All that "make test" does, then every other major version, the series for 15,
# each part's patches alone, and the packages.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/checks.sh
. "$ROOT/scripts/checks.sh"
# shellcheck source=scripts/source.sh
. "$ROOT/scripts/source.sh"
# shellcheck source=scripts/stock-servers.sh
. "$ROOT/scripts/stock-servers.sh"

[[ $PG_MAJOR = 18 && -z ${PARTS:-} ]] ||
	die "\"make test-all\" chooses the versions and the parts itself" "Run it without PG_MAJOR and PARTS."
conda_client >/dev/null
"$ROOT/scripts/install-packages.sh" debian15 deb package-tests exporter

check test

for major in 15 16 17 18; do check check-stock MAJORS="$major"; done

check server stock-server PG_MAJOR=15
check check-install PG_MAJOR=15 "TESTS=t/install/series.pl t/install/port.pl"
check check-regress PG_MAJOR=15
check check-tap PG_MAJOR=15
check check-manual BLOCK=testing#core PG_MAJOR=15
check trust-world PG_MAJOR=15 SUITES=src/test/recovery
check check-tap OLD_INSTALLATION="$BUILD/test15" TESTS=t/lifecycle_upgrade.pl

for part in "${SERIES_PARTS[@]}"; do check check-manual BLOCK=patches#partial part="$part"; done

for package in dist deb bundle clone; do check check-packages PACKAGES="$package"; done

report_checks
