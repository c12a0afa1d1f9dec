# shellcheck shell=bash
# A private folder for throwaway clusters, and the user who runs them.
#
# PostgreSQL refuses to run as root, the checkout may lie where no other user
# can enter, and a socket's path must be short. So clusters live outside the
# checkout and, for root, run as "nobody" from a copy of the installation.

if is_root; then
	SERVER_USER=nobody
	AS_SERVER_USER=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
else
	SERVER_USER=$(id -un)
	AS_SERVER_USER=()
fi

as_server_user() { (cd "$SANDBOX" && HOME=$SANDBOX exec "${AS_SERVER_USER[@]}" "$@"); }

hand_over() { if is_root; then chown -R "$SERVER_USER:" "$@"; fi; }

# /var/tmp before /tmp, which is often no disk and so makes fsync free.
temporary_parent() {
	local parent
	for parent in "${TMPDIR:-}" /var/tmp /tmp; do
		if [[ $parent == /* && $parent != *[!A-Za-z0-9_./+@-]* && ${#parent} -le 50 ]] &&
			"${AS_SERVER_USER[@]}" test -d "$parent" -a -w "$parent" -a -x "$parent"; then
			echo "$parent"
			return
		fi
	done
	die "there is no temporary folder that $SERVER_USER can write to" \
		"Set TMPDIR to one whose path is short and has no spaces."
}

# Sets SANDBOX.
make_sandbox() {
	local parent
	parent=$(temporary_parent)
	SANDBOX=$(mktemp -d "$parent/pg_waltune.XXXXXX")
	hand_over "$SANDBOX"
}

# Sets SANDBOX to one that goes, with its servers, when the script ends.
make_throwaway_sandbox() {
	make_sandbox
	at_exit remove_sandbox
}

# reachable_prefix BINDIR: prints the installation's root, or that of a copy
# that the server's user can run.
reachable_prefix() {
	local prefix copy
	prefix=$(cd "$1/.." && pwd -P)
	if as_server_user test -x "$prefix/bin/postgres"; then
		echo "$prefix"
		return
	fi
	copy=$SANDBOX/installations/$(basename "$prefix")
	mkdir -p "$copy"
	cp -a "$prefix/." "$copy"
	hand_over "$SANDBOX/installations"
	echo "$copy"
}

# The postmaster that runs in a data directory, if any. A pid file can outlive
# its server, so the process must really be working there.
postmaster_in() {
	local pid
	pid=$(head -n 1 "$1/postmaster.pid" 2>/dev/null) || return 1
	[ "$(as_server_user readlink "/proc/$pid/cwd")" = "$(realpath "$1")" ] && echo "$pid"
}

stop_sandbox_servers() {
	local pid_file pid
	while read -r pid_file; do
		pid=$(postmaster_in "$(dirname "$pid_file")") || continue
		kill -QUIT "$pid"
		timeout 20 tail --pid="$pid" --sleep-interval=0.05 -f /dev/null
	done < <(find "$SANDBOX" -name postmaster.pid 2>/dev/null)
}

remove_sandbox() {
	stop_sandbox_servers
	rm -rf "$SANDBOX"
}
