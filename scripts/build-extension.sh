#!/usr/bin/env bash
# build-extension.sh NAME PG_CONFIG: builds the extension in build/extension/NAME,
# so that each server keeps its own objects, and installs it.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

name=$1
pg_config=$2
folder=$BUILD/extension/$name

build() {
	mkdir -p "$folder"
	(cd "$ROOT" && rsync --recursive --checksum --links --perms --delete --exclude='*.[od]' \
		Makefile pg_waltune.conf pg_waltune.control patches scripts sql src "$folder/")
	make -C "$folder" -j"$JOBS" --no-print-directory --silent PG_CONFIG="$pg_config" WERROR=1 install
}

lock "extension-$name"
use_ccache
use_sanitizers
step "$name-extension" "Building the extension for $name" build
