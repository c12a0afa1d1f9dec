#!/usr/bin/env bash
# manual.sh PAGE#NAME: runs that block of the manual's shell commands in the
# current folder, for the tests. What it would do through sudo is only simulated.
. "$(dirname "$0")/lib.sh"

commands=$(cd "$ROOT" && perl -It/lib -MWalTune::Manual=manual_block -e 'print manual_block(@ARGV)' "$1")

# shellcheck disable=SC2317 # called by the commands
sudo() {
	[ "$1" = apt-get ] || return 1
	"$@" --simulate
}

say "$commands"
eval "$commands"
