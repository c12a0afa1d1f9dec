#!/usr/bin/env bash
# Writes a relocatable archive of the patched server, the extension and
# pg_waltune_bench to build/dist, and prints its path.
. "$(dirname "$0")/lib.sh"
. "$ROOT/scripts/packaging.sh"

[ -z "${PARTS:-}" ] || die "a bundle has the whole series" "Run it without PARTS."

installation=$BUILD/pg$PG_MAJOR

# Prints the programs and shared libraries.
list_binaries() {
	local file
	while read -r file; do
		if readelf --dynamic "$file" 2>/dev/null | grep -q NEEDED; then echo "$file"; fi
	done < <(find "$bundle/bin" "$bundle/lib" -type f \( -perm -u+x -o -name '*.so*' \))
}

# Prints the system's libraries that they load, or on Debian the packages that hold those.
list_requirements() {
	local library
	xargs readelf --dynamic <"$STAGE/binaries" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u |
		while read -r library; do
			if [ -e "$bundle/lib/$library" ]; then
				continue
			elif command -v dpkg-query >/dev/null; then
				dpkg-query --search "/*lib/$(cc -print-multiarch)/$library" | cut -d: -f1
			else
				echo "$library"
			fi
		done | sort -u
}

assemble() {
	cp -a "$installation" "$bundle"
	list_binaries >"$STAGE/binaries"
	# The symbols stay, for profiles and backtraces.
	xargs strip --strip-debug <"$STAGE/binaries"
	list_requirements >"$bundle/REQUIRES"
	cp "$ROOT/LICENSE" "$bundle/LICENSE"
	cp "$BUILD/trees/pg$PG_MAJOR/COPYRIGHT" "$bundle/COPYRIGHT.postgresql"
	cp -r "$ROOT/docs" "$bundle/docs"
	archive "${bundle##*/}"
}

"$ROOT/scripts/build.sh" pg
"$ROOT/scripts/build-bench.sh"
make_stage
# shellcheck source=/dev/null
system=$(. /etc/os-release && echo "$ID${VERSION_ID:-}")
bundle=$STAGE/$RELEASE-pg$("$installation/bin/pg_config" --version | cut -d' ' -f2)-$system-$(uname -m)
step "bundle$PG_MAJOR" "Packing the bundle" assemble
echo "$DIST/${bundle##*/}.tar.gz"
