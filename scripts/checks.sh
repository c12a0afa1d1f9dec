# shellcheck shell=bash
# Runs checks one after another, whether or not they pass, and counts their tests.

passed=0
failures=()

# The tests that GoogleTest, pg_regress or prove says passed, unless a script of
# ours has summed them up already.
count_passed() {
	if tail -n 1 "$1" | grep -oP '^[0-9]+(?= passed, 0 failed)'; then return; fi
	sed -nE -e 's/^\[  PASSED  \] ([0-9]+) tests?\..*/\1/p' -e 's/.*All ([0-9]+) tests passed.*/\1/p' \
		-e 's/^Files=[0-9]+, Tests=([0-9]+).*/\1/p' "$1" |
		awk '{ total += $1 } END { print total + 0 }'
}

# check MAKE_ARGUMENT...
check() {
	local name="$*" count
	name=${name//[^A-Za-z0-9]/-}
	if (
		trap run_exit_actions EXIT
		LOG_TAIL=80 step "test-$name" "make $*" make -C "$ROOT" --no-print-directory "$@"
	); then
		count=$(count_passed "$LOGS/test-$name.log")
		passed=$((passed + count))
		[ "$count" -eq 0 ] || say "  $count tests"
		sed -n 's/^.* \(t\/[a-z_0-9]*\.pl\) \.* skipped: /  skipped \1: /p' "$LOGS/test-$name.log" >&2
	else
		failures+=("make $*")
	fi
}

# Succeeds if every check did.
report_checks() {
	local failure
	for failure in "${failures[@]}"; do say "failed: $failure"; done
	echo "$passed passed, ${#failures[@]} failed, in $((SECONDS / 60)) min $((SECONDS % 60)) s"
	[ "${#failures[@]}" -eq 0 ]
}
