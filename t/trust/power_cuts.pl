# Power cuts under a mixed load lose nothing that was acknowledged.
# COUNT cuts are shared among two file systems and two WAL levels.
use strict;
use warnings FATAL => 'all';
use POSIX qw(ceil);
use Test::More;
use WalTune::Disk;
use WalTune::Faults;
use WalTune::Load;
use WalTune::Test qw(is_available);
use WalTune::Trial;

my $cuts = ceil(begin_trial(4) / 4);
my $faults = WalTune::Faults->new(real_syncs => 1);

# Each cut copies the image, so each node gets a fresh one.
sub start_on_disk
{
	my ($type, $wal_level, $fsync) = @_;
	my $node = start_trial_node("${type}_${wal_level}_$fsync", wal_level => $wal_level);
	my $load = WalTune::Load->new($node, databases => 1);
	$node->stop;
	$node->append_conf('postgresql.conf', "fsync = $fsync\nrecovery_init_sync_method = syncfs");
	my ($disk, $reason) = WalTune::Disk->try_new(type => $type, megabytes => 640);
	BAIL_OUT($reason) if !$disk;
	$disk->take($node->data_dir);
	$faults->start($node);
	return ($disk, $node, $load);
}

# A sync that has begun outlives its process and so the cut. Delaying syncs
# lets the cut come between asking for one and getting it.
sub cut_under_load
{
	my ($disk, $node, $load, %load_options) = @_;
	$load->start($node, %load_options);
	$load->run_a_while;
	$faults->inject(sync => '/', delay => pick(1_000, 20_000));
	$load->run_for(rand 0.1);
	crash_under_load($node, $load);
	$faults->clear;
	$disk->cut_power;
	draw_switches($node);
	return;
}

# The delays make direct writes complete out of order, and the cut drops those that are still delayed.
sub test_overlap
{
	my ($disk, $node, $load, $name) = @_;
	for my $cut (1 .. ceil($cuts / 4))
	{
		$node->stop('immediate');
		draw_switches($node, 'waltune.concurrent_flushes' => pick(4, 16), 'waltune.group_flush' => 'overlap');
		$faults->start($node);
		cut_under_load($disk, $node, $load, mix => ['commit']);
		$faults->start($node);
		is($load->audit($node), '', "$name: cut $cut among overlapping writes loses nothing");
	}
	return;
}

sub test_cuts
{
	my ($type, $wal_level) = @_;
	my ($disk, $node, $load) = start_on_disk($type, $wal_level, 'on');
	for my $cut (1 .. $cuts)
	{
		cut_under_load($disk, $node, $load);
		$faults->start($node);
		is($load->audit($node) . amcheck($node), '', "$type, $wal_level: cut $cut loses nothing");
	}
	for my $theme ($type eq 'ext4' ? qw(contended storage) : ())
	{
		# Not a reload: on stock too, one to open_datasync leaves unsynced what an ended session wrote.
		$node->stop;
		switch_on($node);
		$faults->start($node);
		cut_under_load($disk, $node, $load, theme => $theme);
		$faults->start($node);
		is($load->audit($node), '', "$type, $wal_level: a cut under a $theme load loses nothing");
	}
	test_overlap($disk, $node, $load, "$type, $wal_level") if is_available($node, 'concurrent_flushes');
	report("$type, $wal_level: $cuts cuts, " . $load->summary);
	$node->stop('immediate');
	$disk->unmount;
	return;
}

sub test_control
{
	my ($type) = @_;
	my ($disk, $node, $load) = start_on_disk($type, 'minimal', 'off');
	cut_under_load($disk, $node, $load, mix => ['commit']);
	$faults->start($node);
	like($load->audit($node), qr/^lost/m, "$type: with fsync off, a cut does lose");
	$node->stop('immediate');
	$disk->unmount;
	return;
}

for my $type (qw(ext4 xfs))
{
  SKIP:
	{
		my ($disk, $reason) = WalTune::Disk->try_new(type => $type);
		plan skip_all => "no disk image: $reason" if !$disk && $type eq 'ext4';
		skip "no $type image: $reason", 1 if !$disk;
		$disk->unmount;
		test_cuts($type, $_) for qw(minimal replica);
		test_control($type);
	}
}

done_testing();
