#!/usr/bin/env bash
# Applies the series a patch at a time. After each, the C files that the patch
# touches must compile without a warning, with and without assertions.
. "$(dirname "$0")/lib.sh"
. "$ROOT/scripts/source.sh"

tree=$BUILD/trees/each$PG_MAJOR

# compile FILE...
compile() {
	local assertions
	make -C "$tree/src/backend" -j"$JOBS" generated-headers
	for assertions in -DUSE_ASSERT_CHECKING -UUSE_ASSERT_CHECKING; do
		# One make for each folder, or it could read a dependency file that another is writing.
		printf '%s\n' "$@" | sed -nE 's|(.*)/(.*)\.c$|\1 \2|p' |
			awk '{ goals[$1] = goals[$1] " --what-if=" $2 ".c " $2 ".o" } END { for (folder in goals) print "-C " folder goals[folder] }' |
			xargs -r --max-procs="$JOBS" --max-lines=1 make COPT="-Werror $assertions" -C "$tree"
	done
}

"$ROOT/scripts/build-postgres.sh" each
lock "postgres$PG_MAJOR"
use_ccache
select_patches

applied=()
for patch in "${PATCHES[@]}"; do
	applied+=("$patch")
	check_out "$tree" "${applied[@]}"
	mapfile -t files < <(sed -n 's|^+++ b/\(.*\.c\)$|\1|p' "$patch")
	step each-compile "$(basename "$patch" .patch)" compile "${files[@]}"
done
echo "${#applied[@]} passed, 0 failed"
