#!/usr/bin/env bash
# check-world.sh BUILD SWITCHES [SUITE...]
# PostgreSQL's own tests on that build, with the library preloaded. SWITCHES is
#
#   off      every switch off
#   on       pg_waltune.conf
#   minimal  the same at wal_level = minimal; by default the two main suites
#
# A suite is a folder of PostgreSQL's source or a TAP file in one; by default,
# all that "make check-world" runs. Each difference must be in the file of
# explained ones. RUNNER is a command to put before each suite, such as "nice".
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/sandbox.sh
. "$ROOT/scripts/sandbox.sh"

name=$1
switches=$2
shift 2
tree=$BUILD/trees/$name
explained=$ROOT/t/world_differences.txt
results=$LOGS/world-$switches-$name
read -r -a runner <<<"${RUNNER:-}"

case $switches in
off | on) ;;
minimal) [ $# -gt 0 ] || set -- src/test/regress src/test/isolation ;;
*) die "SWITCHES cannot be \"$switches\"" "Use off, on or minimal." ;;
esac
for suite in "$@"; do
	[ -e "$tree/$suite" ] || die "there is no suite \"$suite\"" "Name a folder or a TAP file under ${tree#"$ROOT"/}."
done

settings() {
	if [ "$switches" = off ]; then echo "shared_preload_libraries = 'pg_waltune'"; else cat "$ROOT/pg_waltune.conf"; fi
	if [ "$switches" = minimal ]; then printf '%s\n' "wal_level = minimal" "max_wal_senders = 0"; fi
}

world_make() {
	as_server_user "${runner[@]}" env TMPDIR="$SANDBOX" PG_TEST_EXTRA=wal_consistency_checking \
		make --no-print-directory abs_top_builddir="$world" abs_top_srcdir="$world" "$@"
}

# The tests write into the tree, so they get a copy that the server's user owns.
prepare() {
	local folder link
	for folder in src/test src/interfaces/ecpg/test src/interfaces/libpq/test src/tools/pg_bsd_indent; do
		[ -d "$tree/$folder" ] || continue
		"${runner[@]}" make -C "$tree/$folder" -j"$JOBS" all
	done
	cp -a "$tree" "$world"
	while read -r link; do
		ln -sfn "$world$(readlink "$link" | cut -c$((${#tree} + 1))-)" "$link"
	done < <(find "$world" -lname "$tree/*")
	hand_over "$world"
	world_make -C "$world" temp-install CHECKPREP_TOP=.
	(cd "$BUILD/$name" && find lib share -name 'pg_waltune*' -exec cp --parents -t "$world/tmp_install/usr/local/pgsql" {} +)

	settings >"$SANDBOX/all.conf"
	# PG_TEST_EXTRA checks every kind of record, but only in the replay of the main suite.
	{ settings && echo "wal_consistency_checking = sequence"; } >"$SANDBOX/recovery.conf"
	hand_over "$SANDBOX"/*.conf
}

all_suites() {
	world_make -C "$world" --dry-run check-world NO_TEMP_INSTALL=1 |
		sed -n 's/.*+++ [a-z]* check in \(.*\) +++.*/\1/p' | awk '!seen[$0]++'
	echo src/interfaces/ecpg
}

# differences FOLDER LOG: what a failed run found, a line each.
differences() {
	sed -nE -e "s/^#   Failed test '(.*[^'])'?$/\1/p" -e 's/^ *(Parse errors:.*|Bailout called.*)/\1/p' "$2"
	find "$world/$1" -name regression.diffs -exec cat {} + |
		awk '/^\+\+\+ / { sub(/.*\//, "", $2); file = $2; next } /^--- \// { next } /^[-+]/ { print file " " $0 }'
}

# run SUITE FOLDER [MAKE_ARGUMENT...]
run() {
	local suite=$1 folder=$2 log=$results/${1//\//-} config=all start=$SECONDS verdict=ok
	shift 2
	if [ "$folder" = src/test/recovery ]; then config=recovery; fi
	rm -rf "$log".{log,files,unexplained}
	if ! TEMP_CONFIG=$SANDBOX/$config.conf world_make -C "$world/$folder" check NO_TEMP_INSTALL=1 "$@" >"$log.log" 2>&1; then
		verdict=explained
		if differences "$folder" "$log.log" | { grep . || echo "failed"; } | sed "s|^|$switches $suite: |; s/ *$//" |
			grep -vxFf "$explained" >"$log.unexplained"; then
			verdict=FAILED
		fi
		mkdir "$log.files"
		find "$world/$folder" \( -name log -o -name regression.diffs \) -prune -exec cp -r -t "$log.files" {} +
	elif grep -q '^Result: NOTESTS' "$log.log"; then
		verdict=skipped
	fi
	rm -rf "$world/$folder/tmp_check"
	printf '%-9s %4d s  %s\n' "$verdict" $((SECONDS - start)) "$suite" | tee -a "$SANDBOX/verdicts"
}

# A folder with nothing but TAP tests runs a file at a time.
run_suite() {
	local suite=${1%/} file
	if [[ $suite == *.pl ]]; then
		run "$suite" "${suite%/t/*}" PROVE_TESTS="t/${suite##*/}"
	elif [[ $suite =~ ^src/(bin/|test/(recovery|subscription)$) ]]; then
		for file in "$world/$suite"/t/*.pl; do run_suite "${file#"$world"/}"; done
	else
		run "$suite" "$suite"
	fi
}

# Suites of one folder share its scratch space, so one job takes them all.
run_folder() {
	local suite
	for suite in "${suites[@]}"; do
		if [ "${suite%/t/*}" = "$1" ]; then run_suite "$suite"; fi
	done
}

end_jobs() { for job in $(jobs -p); do kill -TERM -- "-$job"; done 2>/dev/null; wait; }

make_throwaway_sandbox
world=$SANDBOX/world
mkdir -p "$results"
export LC_ALL=C.UTF-8
(
	trap run_exit_actions EXIT
	EXIT_ACTIONS=()
	use_ccache
	step "world-prepare" "Preparing PostgreSQL's tests" prepare
)
suites=("$@")
[ $# -gt 0 ] || mapfile -t suites < <(all_suites)

at_exit end_jobs
set -m
for folder in $(printf '%s\n' "${suites[@]%/t/*}" | awk '!seen[$0]++'); do
	while [ "$(jobs -pr | wc -l)" -ge "$JOBS" ]; do wait -n; done
	run_folder "$folder" </dev/null &
done
set +m
wait

count() { grep -c "^$1" "$SANDBOX/verdicts" || true; }
echo "$(count ok) suites passed, $(count explained) with explained differences, $(count skipped) skipped, $(count FAILED) failed"
if [ "$(count FAILED)" -gt 0 ]; then
	awk '/^FAILED/ { gsub("/", "-", $4); print $4 ".unexplained" }' "$SANDBOX/verdicts" | (cd "$results" && xargs head -q -n 20)
	die "these differences are not in ${explained#"$ROOT"/}" "The logs are in ${results#"$ROOT"/}"
fi
