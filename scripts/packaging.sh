# What the source archive, the Debian packages and the bundle share.

DIST=$BUILD/dist
# shellcheck disable=SC2034 # read by the scripts that source this file
RELEASE=pg_waltune-$VERSION

is_git_checkout() { [ -e "$ROOT/.git" ]; }

# Packages take their files' time from the source, so that the same source gives the same archive.
if [ -z "${SOURCE_DATE_EPOCH:-}" ]; then
	if is_git_checkout; then
		SOURCE_DATE_EPOCH=$(git -C "$ROOT" log -1 --format=%ct)
	else
		SOURCE_DATE_EPOCH=$(stat --format=%Y "$ROOT/pg_waltune.control")
	fi
fi
export SOURCE_DATE_EPOCH

remove_stage() { rm -rf "$STAGE"; }

# Sets STAGE to an empty folder that goes when the script ends.
make_stage() {
	mkdir -p "$DIST"
	STAGE=$(mktemp -d "$BUILD/stage.XXXXXX")
	at_exit remove_stage
}

# archive NAME: $STAGE/NAME becomes $DIST/NAME.tar.gz, whole or not at all.
archive() {
	tar --create --directory="$STAGE" --sort=name --mtime="@$SOURCE_DATE_EPOCH" --numeric-owner \
		--owner=0 --group=0 --mode=u=rwX,go=rX "$1" | gzip --no-name >"$STAGE/$1.tar.gz"
	mv "$STAGE/$1.tar.gz" "$DIST/"
}
