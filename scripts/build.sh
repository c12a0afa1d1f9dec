#!/usr/bin/env bash
# build.sh FLAVOR: that flavor of PostgreSQL with the extension installed in it.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

name=$1$PG_MAJOR
"$ROOT/scripts/build-postgres.sh" "$1"
"$ROOT/scripts/build-extension.sh" "$name" "$BUILD/$name/bin/pg_config"
