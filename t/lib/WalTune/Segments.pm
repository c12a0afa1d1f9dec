# Watching and steering WAL files and the segment worker.
package WalTune::Segments;

use strict;
use warnings FATAL => 'all';
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use WalTune::Test;

our @EXPORT = qw(segment_stat wait_for_spares finish_segment wal_files
  temporary_files worker_pid stop_at wait_at release_from);

sub segment_stat
{
	my ($node, $columns) = @_;
	return $node->safe_psql('postgres', "SELECT $columns FROM waltune.stat_segments");
}

sub wait_for_spares
{
	my ($node, $count) = @_;
	wait_until($node, "ready >= $count FROM waltune.stat_segments");
	return;
}

# Commits in the current segment, then moves on. Returns that segment's name.
sub finish_segment
{
	my ($node, $statement) = @_;
	$statement //= "DO \$\$ BEGIN PERFORM pg_logical_emit_message(true, 'test', 'x'); END \$\$";
	return $node->safe_psql('postgres', "$statement; SELECT pg_walfile_name(pg_switch_wal() - 1)");
}

sub wal_files
{
	my ($node) = @_;
	my @names = sort grep { /^[0-9A-F]{24}$/ } slurp_dir($node->data_dir . '/pg_wal');
	return @names;
}

sub temporary_files
{
	my ($node) = @_;
	my $data = $node->data_dir;
	return map { s/^\Q$data\E\///r } glob "$data/pg_wal/xlogtemp* $data/base/pgsql_tmp/*";
}

# Waits for a worker, other than the one given.
sub worker_pid
{
	my ($node, $former) = @_;
	my $from = "FROM pg_stat_activity WHERE backend_type = 'pg_waltune segment worker' AND pid <> "
	  . ($former // 0);
	wait_until($node, "count(*) = 1 $from");
	return $node->safe_psql('postgres', "SELECT pid $from");
}

sub stop_at
{
	my ($node, $point) = @_;
	$node->safe_psql('postgres', "SELECT injection_points_attach('$point', 'wait')");
	return;
}

sub wait_at
{
	my ($node, $point) = @_;
	wait_until($node, "count(*) = 1 FROM pg_stat_activity WHERE wait_event = '$point'");
	return;
}

sub release_from
{
	my ($node, $point) = @_;
	$node->safe_psql('postgres',
		"SELECT injection_points_detach('$point'); SELECT injection_points_wakeup('$point')");
	return;
}

1;
