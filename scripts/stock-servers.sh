# Private installations of the stock servers that people really use, without
# the extension, so that installing into them changes nothing on the machine.

# The server's user must be able to read what root installs.
umask 022

conda_client() {
	command -v micromamba || command -v mamba || command -v conda ||
		die "stock PostgreSQL 16 and 17 come from conda-forge, and there is no client for it" \
			"Install micromamba, mamba or conda and put it in PATH."
}

# install_stock MAJOR FOLDER: sets STOCK_PG_CONFIG. For 15 the folder has Debian's layout.
# shellcheck disable=SC2034 # read by the scripts that source this file
install_stock() {
	local major=$1 folder=$2 client
	STOCK_PG_CONFIG=$folder/bin/pg_config
	case $major in
	15)
		"$ROOT/scripts/install-packages.sh" debian15
		mkdir -p "$folder"
		rsync --archive --relative /usr/{lib,share}/postgresql/15 /usr/include/postgresql "$folder"
		STOCK_PG_CONFIG=$folder/usr/lib/postgresql/15/bin/pg_config
		;;
	16 | 17)
		client=$(conda_client)
		step "conda$major" "Installing conda-forge's PostgreSQL $major" \
			"$client" create --yes --prefix "$folder" --override-channels --channel conda-forge "postgresql=$major"
		# It comes without the modules for TAP tests. Those of 18 serve, but for one new setting.
		PG_MAJOR=18 "$ROOT/scripts/build-postgres.sh" stock
		cp -r "$BUILD/stock18/lib/pgxs/src/test/perl" "$folder/lib/pgxs/src/test/"
		sed -i '/print .conf "autovacuum_worker_slots/d' "$folder/lib/pgxs/src/test/perl/PostgreSQL/Test/Cluster.pm"
		;;
	18)
		PG_MAJOR=18 "$ROOT/scripts/build-postgres.sh" stock
		cp -a "$BUILD/stock18" "$folder"
		;;
	*) die "there is no stock PostgreSQL \"$major\" to test on" "Use 15, 16, 17 or 18." ;;
	esac
	find "$folder" -mindepth 1 -name 'pg_waltune*' -prune -exec rm -r {} +
}
