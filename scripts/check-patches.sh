#!/usr/bin/env bash
# Applies the series a patch at a time. After each, the C files that the patch
# touches must compile without a warning, with and without assertions.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/source.sh
. "$ROOT/scripts/source.sh"

tree=$BUILD/trees/each$PG_MAJOR

# compile FILE...
compile() {
	local file assertions
	make -C "$tree/src/backend" -j"$JOBS" generated-headers
	for assertions in -DUSE_ASSERT_CHECKING -UUSE_ASSERT_CHECKING; do
		for file in "$@"; do
			make -C "$tree/$(dirname "$file")" --what-if="$(basename "$file")" \
				COPT="-Werror $assertions" "$(basename "$file" .c).o"
		done
	done
}

configure() { cd "$tree" && ./configure; }

lock "postgres$PG_MAJOR"
"$ROOT/scripts/install-packages.sh" server
use_ccache
import_source
select_patches
check_out "$tree"
[ "$tree/config.status" -nt "$tree/configure" ] || step each-configure "Configuring PostgreSQL" configure

applied=()
for patch in "${PATCHES[@]}"; do
	applied+=("$patch")
	check_out "$tree" "${applied[@]}"
	mapfile -t files < <(sed -n 's|^+++ b/\(.*\.c\)$|\1|p' "$patch")
	step each-compile "$(basename "$patch" .patch)" compile "${files[@]}"
done
echo "${#applied[@]} passed, 0 failed"
