#!/usr/bin/env bash
# series.sh edit    applies the series as commits in build/edit$PG_MAJOR
# series.sh export  writes those commits back to patches/$PG_MAJOR
#
# PARTS limits both to some parts; export remembers what edit was given.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/source.sh
. "$ROOT/scripts/source.sh"

checkout=$BUILD/edit$PG_MAJOR
shown=${checkout#"$ROOT"/}

edit_git() { plain_git -C "$checkout" "$@"; }

require_committed() {
	local state
	for state in rebase-apply rebase-merge; do
		[ ! -d "$checkout/.git/$state" ] ||
			die "$shown is in the middle of a \"git am\" or a rebase" "Finish or abort it there first."
	done
	[ -z "$(edit_git status --porcelain)" ] ||
		die "$shown has uncommitted changes" "Commit or discard them there first."
}

edit() {
	if [ -d "$checkout" ]; then
		require_committed
		[ "$(edit_git rev-parse HEAD)" = "$(edit_git rev-parse --quiet --verify exported)" ] ||
			die "$shown has commits that were not exported" \
				"Run \"make series-export\" to keep them, or remove that folder to drop them."
	fi
	"$ROOT/scripts/install-packages.sh" server
	import_source
	select_patches
	[ -d "$checkout" ] || plain_git init --quiet --initial-branch=series "$checkout"
	edit_git fetch --quiet "$SOURCE_REPO" +upstream:upstream
	edit_git reset --quiet --hard upstream
	edit_git config waltune.parts "${PARTS:-${SERIES_PARTS[*]}}"
	if [ "${#PATCHES[@]}" -gt 0 ]; then
		edit_git am --quiet --3way "${PATCHES[@]}" ||
			die "a patch does not apply to this source" \
				"Mend it in $shown, run \"git am --continue\" there, then \"make series-export\"."
	fi
	edit_git branch --force exported
	say "The series is in $shown, as commits on top of \"upstream\"."
	say "Edit and commit there, then run \"make series-export\"."
}

remove_output() { rm -rf "$output"; }

export_series() {
	[ -d "$checkout" ] || die "there is nothing to export" "Run \"make series-edit\" first."
	require_committed
	PARTS=$(edit_git config waltune.parts)
	select_patches
	output=$(mktemp -d "$BUILD/export.XXXXXX")
	at_exit remove_output

	local -A last_number
	local i commit subject part patch
	for i in "${!SERIES_PARTS[@]}"; do last_number[${SERIES_PARTS[i]}]=$(((i + 1) * 100)); done
	for commit in $(edit_git rev-list --reverse upstream..HEAD); do
		subject=$(edit_git log -1 --format=%s "$commit")
		part=${subject%%: *}
		[[ $subject == *": "* && $part != *" "* && " ${PARTS//,/ } " == *" $part "* ]] ||
			die "the subject \"$subject\" names no part that is being edited" \
				"Begin it with one of these and a colon, or squash it into its patch: $PARTS"
		# A patch that newer majors do not need leads its part and takes no number from the others.
		if [ -z "$(edit_git log -1 --format='%(trailers:key=Needed-before)' "$commit")" ]; then
			last_number[$part]=$((last_number[$part] + 1))
		elif [ $((last_number[$part] % 100)) -ne 0 ]; then
			die "\"$subject\" has a Needed-before line but is not the first of its part" "Reorder the commits."
		fi
		patch=$(edit_git format-patch --zero-commit --no-signature --no-numbered \
			--start-number="${last_number[$part]}" --output-directory="$output" -1 "$commit")
		"$ROOT/scripts/widen-hunks.pl" "$checkout/.git" "$commit^" <"$patch" >"$patch.wide"
		mv "$patch.wide" "$patch"
	done
	rm -f "${PATCHES[@]}"
	cp -r "$output/." "$SERIES/"
	edit_git branch --force exported
	say "Exported $(edit_git rev-list --count upstream..HEAD) patches to ${SERIES#"$ROOT"/}."
}

lock "postgres$PG_MAJOR"
case ${1:-} in
edit) edit ;;
export) export_series ;;
*) die "usage: series.sh edit|export" ;;
esac
