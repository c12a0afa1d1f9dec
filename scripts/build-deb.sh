#!/usr/bin/env bash
# Builds a Debian package of the extension for each major version that the
# system supports, in build/dist, and prints their paths.
. "$(dirname "$0")/lib.sh"
. "$ROOT/scripts/packaging.sh"

maintainer="${DEBFULLNAME:-The pg_waltune contributors} <${DEBEMAIL:-contributors@pg-waltune.invalid}>"

# fill TEMPLATE
fill() {
	local text
	text=$(<"$1")
	text=${text//@VERSION@/"$VERSION"}
	text=${text//@MAINTAINER@/"$maintainer"}
	echo "${text//@DATE@/"$(date --utc --rfc-email --date="@$SOURCE_DATE_EPOCH")"}"
}

build() {
	cd "$STAGE/$RELEASE"
	fill "$ROOT/debian/changelog.in" >debian/changelog
	fill "$ROOT/debian/control.in" >debian/control.in
	[ -n "$(pg_buildext supported-versions)" ] ||
		die "this system's packages offer none of PostgreSQL $(paste -sd' ' debian/pgversions)" \
			"Use \"make PG_CONFIG=... install\" or \"make bundle\"."
	pg_buildext updatecontrol
	dpkg-buildpackage --build=binary --no-sign --jobs="$JOBS"
}

command -v dpkg >/dev/null ||
	die "\"make deb\" needs Debian or a system derived from it" "Use \"make install\" or \"make bundle\"."

"$ROOT/scripts/install-packages.sh" deb
source_archive=$("$ROOT/scripts/build-dist.sh")
make_stage
tar --extract --file="$source_archive" --directory="$STAGE" --no-same-owner
step deb "Building the Debian packages" build
find "$STAGE" -maxdepth 1 -type f -exec cp {} "$DIST" \;
for package in "$STAGE"/*-pg-waltune_*.deb; do echo "$DIST/${package##*/}"; done
