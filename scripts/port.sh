# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with series.sh
# For series.sh: keeping the other majors' series in step with the primary one.
#
# patches/MAJOR/ported has a line for each primary patch as it was when last ported:
# its fingerprint, its blob in this repository, and its name. A patch that is listed
# there and has no file was left out on purpose.

PRIMARY_SERIES=$ROOT/patches/$PRIMARY_MAJOR

# Identifies a patch, wherever its hunks land.
fingerprint() { sed -E '/^index [0-9a-f]+\.\./d; s/^@@ .*/@@/' "$1" | sha256sum | cut -c1-12; }

# primary_number SUBJECT_AS_FILE_NAME
primary_number() {
	local patch
	for patch in "$PRIMARY_SERIES"/*.patch; do
		[[ ${patch##*/} =~ ^0*([0-9]+)-(.*)\.patch$ && ${1:0:52} = "${BASH_REMATCH[2]}" ]] || continue
		echo "${BASH_REMATCH[1]}"
		return
	done
	return 1
}

# parts_of FOLDER: the parts that a series has, and the fixes that belong to no part.
parts_of() {
	local name
	for name in "${SERIES_PARTS[@]}" "${SERIES_FIXES[@]}"; do
		if [[ " ${SERIES_PARTS[*]} " != *" $name "* ]] || compgen -G "$1/????-$name-*.patch" >/dev/null; then echo "$name"; fi
	done | xargs
}

check_ports() {
	local major record patch name problems=()
	for major in $(ported_majors); do
		record=$(cat "$ROOT/patches/$major/ported" 2>/dev/null || true)
		SERIES=$PRIMARY_SERIES PARTS=$(parts_of "$ROOT/patches/$major") select_patches
		for patch in "${PATCHES[@]}"; do
			grep -qx "$(fingerprint "$patch") [0-9a-f]* ${patch##*/}" <<<"$record" ||
				problems+=("$major lacks the changes to ${patch##*/}")
		done
		while read -r _ _ name; do
			[ -e "$PRIMARY_SERIES/$name" ] || problems+=("$major still has $name")
		done <<<"$record"
	done
	[ "${#problems[@]}" -eq 0 ] ||
		die "patches/$PRIMARY_MAJOR has changed since it was ported" "${problems[@]}" "Run \"make series-port\"."
}

# change_since BLOB COMMIT: prints a commit that turns the patch in BLOB into COMMIT's.
change_since() {
	local base old=$checkout/.git/old-patch
	# Changes to earlier patches may have touched its context.
	local APPLY_OPTIONS=("${APPLY_OPTIONS[@]}" -C0)
	git -C "$ROOT" cat-file blob "$1" >"$old" 2>/dev/null && base=$(commit_patches "$2^" "$old") || return
	edit_git log -1 --format=%B "$2" | edit_git commit-tree -p "$base" "$2^{tree}"
}

# plan_patch PRIMARY_PATCH ITS_COMMIT: prints the lines of a rebase that port it. "ours" has our commits, by title.
plan_patch() {
	local name=${1##*/} was blob change
	local title=${name:5}
	read -r was blob _ < <(grep -s -- "-$title\$" "$SERIES/ported") || true
	if [ -z "$was" ]; then
		echo "pick $2"
	elif [ -z "${ours[$title]:-}" ]; then
		say "$name stays left out."
	elif [ "$was" = "$(fingerprint "$1")" ]; then
		echo "pick ${ours[$title]}"
	elif change=$(change_since "$blob" "$2"); then
		printf 'pick %s\nfixup -C %s\n' "${ours[$title]}" "$change"
	else
		say "$name is ported afresh: check that it keeps what $PG_MAJOR needs."
		echo "pick $2"
	fi
}

# Has git merge each changed patch's change into our form of it, so that what only this major needs stays.
port() {
	local -A ours
	local commits patch name i=0 plan=$checkout/.git/plan primary_source=$BUILD/source/pg$PRIMARY_MAJOR.git
	# A new folder begins with every part.
	if [ -z "${PARTS:-}" ] && [ "${#PATCHES[@]}" -gt 0 ]; then PARTS=$(parts_of "$SERIES"); fi
	[ -d "$primary_source" ] || PG_MAJOR=$PRIMARY_MAJOR PG_SOURCE='' PG_TARBALL='' "$0" import
	edit_git fetch --quiet "$primary_source" +upstream:primary

	mapfile -t commits < <(commit_patches upstream "${PATCHES[@]}")
	[ "${#commits[@]}" -eq "${#PATCHES[@]}" ] ||
		die "the series for $PG_MAJOR does not apply" "Mend it with \"make series-edit PG_MAJOR=$PG_MAJOR\" first."
	for patch in "${PATCHES[@]}"; do
		name=${patch##*/}
		ours[${name:5}]=${commits[i++]}
		grep -qs " $name\$" "$SERIES/ported" || echo "${name:0:4} pick ${ours[${name:5}]}"
	done >"$plan"

	[ -f "$checkout/meson.build" ] || APPLY_OPTIONS=(--exclude='*meson.build')
	SERIES=$PRIMARY_SERIES select_patches
	mapfile -t commits < <(commit_patches primary "${PATCHES[@]}")
	[ "${#commits[@]}" -eq "${#PATCHES[@]}" ] ||
		die "the series for $PRIMARY_MAJOR does not apply" "Mend it with \"make series-edit\" first."
	for i in "${!PATCHES[@]}"; do
		name=${PATCHES[i]##*/}
		plan_patch "${PATCHES[i]}" "${commits[i]}" | sed "s/^/${name:0:4} /" >>"$plan"
		echo "$(fingerprint "${PATCHES[i]}") $(git hash-object "${PATCHES[i]}" | cut -c1-12) $name" >>"$checkout/.git/ported"
	done

	GIT_SEQUENCE_EDITOR="sort --stable --key=1,1 $plan | cut -c6- >" edit_git rebase --quiet --interactive upstream ||
		die "a patch must be merged by hand" \
			"Do that in $shown and run \"git rebase --continue\" there, or \"git rebase --skip\" to leave it out." \
			"Then run \"make series-export PG_MAJOR=$PG_MAJOR\"."
}

# Replaces the lines of the parts that were ported.
record_port() {
	grep -svE " [0-9]{4}-(fix-)?(${WANTED// /|})-" "$SERIES/ported" >>"$checkout/.git/ported" || true
	sort --key=3 --output="$SERIES/ported" "$checkout/.git/ported"
	rm "$checkout/.git/ported"
}
