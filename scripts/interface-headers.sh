#!/bin/sh
# interface-headers.sh FOLDER SERVER_HEADERS: takes each header that the library includes as
# "patched/..." out of the patch that adds it, into FOLDER/patched. Prints only what is wrong.
source=$(dirname "$0")/..

version() { grep '^#define.*_VERSION' "$1" | tr -d ' \t'; }
declarations() { tr -d ' \t\n' <"$1" | sed -E 's,/\*([^*]|\*+[^*/])*\*+/,,g'; }

sed -n 's|^#include "patched/\(.*\)".*|\1|p' "$source"/src/*/patches.hpp | while read -r header; do
	ours=$1/patched/$header theirs=$2/$header start="+++ b/src/include/$header"
	patch=$(grep -lxF "$start" "$source"/patches/18/*.patch)
	if [ ! -f "$patch" ]; then
		echo "Exactly one patch in patches/18 must add $header, and no other may change it."
		continue
	fi
	mkdir -p "${ours%/*}"
	awk -v start="$start" '/^diff /{ on = 0 } on && sub(/^\+/, ""); $0 == start { on = 1 }' "$patch" >"$ours.$$"
	if cmp -s "$ours.$$" "$ours"; then rm "$ours.$$"; else mv "$ours.$$" "$ours"; fi

	# Another version is refused when the library is loaded. This would not be.
	if [ -f "$theirs" ] && [ "$(version "$theirs")" = "$(version "$ours")" ] &&
		[ "$(declarations "$theirs")" != "$(declarations "$ours")" ]; then
		echo "$theirs differs from the header in ${patch##*/} but has the same version."
		echo "Rebuild the server with that patch, or raise the version in the one that changed."
	fi
done
