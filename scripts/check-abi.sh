#!/usr/bin/env bash
# The patched server may add symbols to the stock one, and change nothing that
# an extension can see. Both need full debug information, which only the test
# flavor has, so that is built once more without the patches.
. "$(dirname "$0")/lib.sh"

stock=$BUILD/stocktest$PG_MAJOR
patched=$BUILD/test$PG_MAJOR
report=$LOGS/abi$PG_MAJOR.txt

# Types that no header defines are each file's own business.
compare() {
	abidiff --leaf-changes-only --no-added-syms --fail-no-debug-info --drop-private-types \
		--headers-dir1 "$stock/include" --headers-dir2 "$patched/include" \
		"$stock/bin/postgres" "$patched/bin/postgres"
}

exported() { nm --dynamic --defined-only --format=just-symbols "$1/bin/postgres" | sort; }

"$ROOT/scripts/install-packages.sh" abi
for flavor in stocktest test; do "$ROOT/scripts/build-postgres.sh" "$flavor"; done
step "abi$PG_MAJOR" "Comparing the two servers with abidiff" compare
comm -13 <(exported "$stock") <(exported "$patched") >"$report"
echo "Nothing is removed or changed. The $(wc -l <"$report") added symbols are in ${report#"$ROOT"/}"
