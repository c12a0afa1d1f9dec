#!/bin/sh
# check-toolchain.sh server PG_CONFIG | compiler CXX | headers CXX FLAG...
# Prints why the extension cannot be built with it, and the cure; or nothing.
#
# check-toolchain.sh unknown_flags COMPILER LANGUAGE FLAG...
# Prints those of the flags that the compiler does not know.

refuse() {
	echo "$*"
	exit 0
}

check_server() {
	case $(pwd -P) in
	*[[:space:]]*) refuse "PGXS cannot build under \"$(pwd -P)\", which has a space in it. Move the checkout" ;;
	esac
	version=$("$1" --version 2>/dev/null)
	case $version in
	"PostgreSQL "[0-9]*) ;;
	*) refuse "\"$1\" is not a working pg_config. Name the server's own with PG_CONFIG=/path/to/pg_config," \
		"or run \"make demo\" or \"make server\", which build a server" ;;
	esac
	major=$(echo "$version" | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
	if [ "$major" -lt 15 ] || [ "$major" -gt 18 ]; then
		refuse "$1 belongs to $version, and pg_waltune supports 15 to 18. Name one of those with PG_CONFIG="
	fi
	for file in "$("$1" --includedir-server)/postgres.h" "$("$1" --pgxs)"; do
		[ -f "$file" ] ||
			refuse "$file is missing. Install the server's development files (on Debian, postgresql-server-dev-$major)"
	done
}

check_compiler() {
	# shellcheck disable=SC2086 # CXX may hold arguments
	printf '#include <span>\nconstinit std::span<int> s;\n' | $1 -std=c++20 -fsyntax-only -x c++ - 2>/dev/null ||
		refuse "\"$1\" cannot compile C++20. Install g++ 11 or later (on Debian, g++), or name a compiler with CXX="
}

# The server's headers include those of the libraries that it was built with.
check_headers() {
	compiler=$1
	shift
	# shellcheck disable=SC2086 # CXX may hold arguments
	errors=$(echo '#include "pg/server.hpp"' | LC_ALL=C $compiler -std=c++20 "$@" -M -x c++ - 2>&1 >/dev/null) ||
		refuse "The server's headers cannot be read: $(echo "$errors" | sed -n '/error: /{s/.*error: //p;q;}')." \
			"Install the development files of the server and of the libraries that it was built with"
}

check_unknown_flags() {
	compiler=$1 language=$2
	shift 2
	accepts "$@" && return
	for flag in "$@"; do
		case $flag in
		-W* | -f* | -m*) accepts -Wall "$flag" || echo "$flag" ;;
		esac
	done
}

# shellcheck disable=SC2086 # the compiler may hold arguments
accepts() { $compiler -Werror "$@" -fsyntax-only -x "$language" /dev/null 2>/dev/null; }

kind=$1
shift
"check_$kind" "$@"
