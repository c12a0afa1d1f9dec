#!/usr/bin/env bash
# Writes the source archive, with its META.json, to build/dist and prints its path.
. "$(dirname "$0")/lib.sh"
. "$ROOT/scripts/packaging.sh"

# The tracked files as they are now or, in an unpacked archive, all but what a build leaves behind.
list_sources() {
	if is_git_checkout; then
		git -C "$ROOT" ls-files -z
	else
		git init --quiet --bare "$STAGE/empty.git"
		git -C "$ROOT" --git-dir="$STAGE/empty.git" --work-tree=. ls-files -z --others \
			--exclude-per-directory=.gitignore
	fi
}

[[ $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] ||
	die "pg_waltune.control gives the version \"$VERSION\"" "PGXN needs three numbers, such as 1.2.0."

"$ROOT/scripts/install-packages.sh" dist
make_stage
list_sources | rsync --links --perms --from0 --files-from=- --ignore-missing-args "$ROOT/" "$STAGE/$RELEASE/"
sed "s/@VERSION@/$VERSION/" "$ROOT/META.json.in" >"$STAGE/$RELEASE/META.json"
archive "$RELEASE"
echo "$DIST/$RELEASE.tar.gz"
