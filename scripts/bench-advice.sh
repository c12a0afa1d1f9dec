#!/usr/bin/env bash
# bench-advice.sh TYPE [OPTION...]: with WAL on a loop image of that file system,
# prints the probe and its advice, then measures the four combinations of
# wal_recycle and wal_init_zero. The options go to "pg_waltune_bench run".
. "$(dirname "$0")/lib.sh"
. "$ROOT/scripts/clusters.sh"

[ $# -gt 0 ] || die "usage: bench-advice.sh ext4|xfs|btrfs [OPTION...]"
type=$1
shift
server=$BUILD/pg$PG_MAJOR
results=$BUILD/bench-advice/$type
PATH=$PATH:/usr/sbin:/sbin

is_root || die "mounting an image takes root" "Run this as root."
command -v "mkfs.$type" >/dev/null || die "there is no mkfs.$type" "Install it, or name another file system."

make_throwaway_sandbox
BIN=$(reachable "$server")/bin
disk=$SANDBOX/disk
mkdir "$disk"
truncate --size=4G "$disk.image"
"mkfs.$type" -q "$disk.image" >/dev/null
mount -o loop,nosuid,nodev "$disk.image" "$disk"
at_exit umount --lazy "$disk"
hand_over "$disk"

init_node probed "shared_preload_libraries = 'pg_waltune'"
as_server_user mv "$SANDBOX/probed/data/pg_wal" "$disk"
as_server_user ln -s "$disk/pg_wal" "$SANDBOX/probed/data"
sync --file-system "$disk"
start_node probed
sql probed "CREATE EXTENSION pg_waltune" "\pset format aligned" "\pset tuples_only off" "\timing on" \
	"SELECT * FROM waltune.probe_storage()" "\timing off" "\pset format unaligned" \
	"SELECT setting, recommended, reason FROM waltune.advise() WHERE setting ~ '^wal_(recycle|init|sync)'"
stop_servers_in "$SANDBOX" INT

rm -rf "$results"
mkdir -p "$(dirname "$results")"
"${BENCH:-$server/bin/pg_waltune_bench}" run --title "wal_recycle and wal_init_zero on $type" \
	--arm both="$server" --arm no-recycle="$server" --arm no-zero="$server" --arm neither="$server" \
	--arm-set no-recycle:wal_recycle=off --arm-set no-zero:wal_init_zero=off \
	--arm-set neither:wal_recycle=off --arm-set neither:wal_init_zero=off \
	--workload message --clients 4 --sizes 16k --wal-dir "$disk" \
	--prefill-wal 128MB --set min_wal_size=128MB --set max_wal_size=128MB --out "$results" "$@"
