#!/usr/bin/env bash
# series.sh edit    applies the series as commits in build/edit$PG_MAJOR
# series.sh export  writes those commits back to patches/$PG_MAJOR
# series.sh port    derives the series for 15 from that for 18 and patches/15/port, and exports it
#
# PARTS limits the first two to some parts; export remembers what edit was given.
. "$(dirname "$0")/lib.sh"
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

begin_checkout() {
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
	edit_git config waltune.parts "$WANTED"
}

edit() {
	begin_checkout
	if [ "${#PATCHES[@]}" -gt 0 ]; then
		edit_git am --quiet --3way "${PATCHES[@]}" ||
			die "a patch does not apply to this source" \
				"Mend it in $shown, run \"git am --continue\" there, then \"make series-export\"."
	fi
	edit_git branch --force exported
	say "The series is in $shown, as commits on top of \"upstream\"."
	say "Edit and commit there, then run \"make series-export\"."
}

outline() { sed -f "$ROOT/scripts/outline.sed" "$1"; }
difference_of() { echo "$SERIES/port/$(basename "$1" | cut -c1-4).diff"; }

port() {
	local name names source mail=$checkout.mail
	begin_checkout
	at_exit rm -f "$mail"{,.orig,.rej}
	mapfile -t names < <(grep -L '^Needs-version: 18' "$SERIES"/0300-*.patch "$ROOT"/patches/18/0[0-4]*.patch | sed 's|.*/||' | sort)
	for name in "${names[@]}"; do
		source=$ROOT/patches/18/$name
		[ -f "$source" ] || source=$SERIES/$name
		outline "$source" >"$mail"
		if ! { [ ! -f "$(difference_of "$name")" ] || patch --silent --force "$mail" "$(difference_of "$name")"; } ||
			! sed '/^---$/,$d' "$mail" | edit_git am --quiet --empty=keep >/dev/null ||
			! edit_git apply --index --recount --whitespace=nowarn "$mail"; then
			edit_git branch --force exported
			die "$name must be ported by hand" "Do that between \"make series-edit PG_MAJOR=15\" and \"make series-export PG_MAJOR=15\"."
		fi
		edit_git commit --quiet --amend --no-edit
	done
	export_series
}

record_differences() {
	local patch source
	rm -rf "$SERIES/port"
	mkdir "$SERIES/port"
	for patch in "$SERIES"/*.patch; do
		source=$ROOT/patches/18/${patch##*/}
		[ ! -f "$source" ] || diff --unified=1 --label=18 --label=15 <(outline "$source") <(outline "$patch") \
			>"$(difference_of "$patch")" || true
	done
	find "$SERIES/port" -empty -delete
}

export_series() {
	[ -d "$checkout" ] || die "there is nothing to export" "Run \"make series-edit\" first."
	require_committed
	PARTS=$(edit_git config waltune.parts)
	select_patches
	output=$(mktemp -d "$BUILD/export.XXXXXX")
	at_exit rm -rf "$output"

	local -A first
	local i commit subject group patch number=0 previous=
	for i in "${!SERIES_FIXES[@]}"; do first["fix: ${SERIES_FIXES[i]}"]=$((i + 1)); done
	for i in "${!SERIES_PARTS[@]}"; do
		[[ " $WANTED " != *" ${SERIES_PARTS[i]} "* ]] || first[${SERIES_PARTS[i]}]=$((i * 100 + 101))
	done
	for commit in $(edit_git rev-list --reverse upstream..HEAD); do
		subject=$(edit_git log -1 --format=%s "$commit")
		[[ $subject =~ ^((fix: )?[a-z]+):\  && -n ${first[${BASH_REMATCH[1]}]:-} ]] ||
			die "the subject \"$subject\" names no fix, and no part that is being edited" \
				"Squash it into its patch, or begin it with one of: $(printf '"%s: " ' "${!first[@]}")"
		group=${BASH_REMATCH[1]}
		if [[ $group = "$previous" && $group != fix:* ]]; then
			number=$((number + 1))
		elif [ "${first[$group]}" -le "$number" ]; then
			die "\"$subject\" is out of order" "Put the fixes first, one for each topic, and then the parts in order."
		else
			number=${first[$group]}
			# A patch that newer majors do not need leads its part and takes no number from the others.
			[ -z "$(edit_git log -1 --format='%(trailers:key=Needed-before)' "$commit")" ] || number=$((number - 1))
		fi
		previous=$group
		PATCHES+=("$SERIES/$(printf %04d "$number")"-*.patch)
		patch=$(edit_git format-patch --zero-commit --no-signature --no-numbered \
			--start-number="$number" --output-directory="$output" -1 "$commit")
		"$ROOT/scripts/widen-hunks.pl" "$checkout/.git" "$commit^" <"$patch" >"$patch.wide"
		mv "$patch.wide" "$patch"
	done
	rm -f "${PATCHES[@]}"
	cp -r "$output/." "$SERIES/"
	[ "$PG_MAJOR" = 18 ] || record_differences
	edit_git branch --force exported
	say "Exported $(edit_git rev-list --count upstream..HEAD) patches to ${SERIES#"$ROOT"/}."
}

lock "postgres$PG_MAJOR"
case ${1:-} in
edit) edit ;;
export) export_series ;;
port) port ;;
*) die "usage: series.sh edit|export|port" ;;
esac
