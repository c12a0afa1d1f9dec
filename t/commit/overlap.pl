# waltune.concurrent_flushes, stepped through with a write that the device holds;
# then under load, for each kind of reader of the WAL.
use strict;
use warnings FATAL => 'all';
use Errno      qw(EIO);
use File::Temp ();
use PostgreSQL::Test::Utils;
use Test::More;
use WalTune::Overlap;
use WalTune::Processes;
use WalTune::Session;
use WalTune::Test;

my $PAGE = 8192;
my ($node, $faults) = start_overlapping_node(
	allows_streaming => 'logical',
	has_archiving => 1,
	extra => ['--wal-segsize=1'],
	conf => "max_prepared_transactions = 1\nwal_buffers = 64kB\nwal_keep_size = 64MB\nshared_buffers = 16MB\nlog_statement = none");
$node->safe_psql('postgres', 'CREATE TABLE t (n int, filler text); ALTER TABLE t ALTER filler SET STORAGE PLAIN');

my $observer;
my $last_row = 0;

sub usage { my ($server, $columns) = @_; return $server->safe_psql('postgres', "SELECT $columns FROM waltune.stat_concurrent_flushes"); }

# Clients, each with the statement that commits a row of its own. All is flushed, to the middle of a page.
sub clients
{
	my ($count) = @_;
	$observer = WalTune::Session->new($node);
	my @clients = map { WalTune::Session->new($node) } 1 .. $count;
	$_->{sql_to_send} = 'INSERT INTO t VALUES (' . ($_->{row} = ++$last_row) . ')' for @clients;
	$_->run('INSERT INTO t VALUES (0)') for @clients;
	$observer->run('SELECT pg_switch_wal();' . log_message(4096, 1));
	$observer->run("SELECT waltune.reset_stats('commit')");
	return @clients;
}

sub hold { my ($client) = @_; return commit_held($faults, $observer, $client, $client->{sql_to_send}); }
sub overtake { my ($client) = @_; return commit_overtaking($observer, $client, $client->{sql_to_send}); }
sub answered { my @clients = @_; return scalar grep { $_->poll_reply(0) } @clients; }
sub acknowledged { my @clients = @_; return scalar grep { $_->succeeds } @clients; }

sub rows_after_cut
{
	my @clients = @_;
	$node->stop('immediate', fail_ok => 1);
	$faults->clear;
	$faults->start($node);
	return $node->safe_psql('postgres', 'SELECT count(*) FROM t WHERE n IN (' . join(',', map { $_->{row} } @clients) . ')');
}

like(status_of($node, 'concurrent_flushes'), qr/^t\|t\|.*padded to \d+ bytes/, 'the status gives the size of a write');
my ($block) = status_of($node, 'concurrent_flushes') =~ /(\d+) bytes/;
is( $node->safe_psql('postgres', "SELECT test, bytes FROM waltune.probe_storage(0.1) WHERE test ~ 'direct' AND median_time > 0"),
	"direct|$block\ndirect_overlapped|$block",
	'the probe finds the same');

subtest 'writes overlap up to the limit, and are acknowledged in order' => sub {
	my ($first, @later) = clients(6);
	my $flushed = lsn_number($observer, 'pg_current_wal_flush_lsn()');
	hold($first);
	overtake($_) for @later;
	is(answered(@later), 0, 'nobody returns before the first write has');
	is(lsn_number($observer, 'pg_current_wal_flush_lsn()'), $flushed, 'nor does the flushed position move');
	$faults->let_go;
	is(acknowledged($first, @later), 6, 'all return after it');
	is(usage($node, 'direct_writes, overlapping_writes BETWEEN 3 AND 4, padding_bytes > 0'),
		'5|t|t', 'four writes were in flight, and the two commits beyond the limit shared a fifth');
	is(rows_after_cut($first, @later), 6, 'all survive a power cut');
};

subtest 'a write is acknowledged while a later one is in flight' => sub {
	my ($first, $second) = clients(2);
	hold($first);
	$faults->inject(write => 'pg_wal/0', 'hold');
	$second->send_query($second->{sql_to_send});
	await_log($node, 'hold write in process ' . $second->pid);
	my $postmaster = postmaster_pid($node);
	kill 'STOP', $second->pid;
	$faults->clear;
	is(acknowledged($first), 1, 'the first returns');
	kill 'KILL', $second->pid;
	await_exit($node, $postmaster);
	is(rows_after_cut($first, $second), 1, 'and survives, though its padding is incomplete');
};

subtest 'nothing is acknowledged past a failed write' => sub {
	my ($first, @later) = clients(3);
	my $postmaster = postmaster_pid($node);
	hold($first);
	overtake($_) for @later;
	$faults->inject(write => 'pg_wal/0', fail_once => EIO);
	$faults->let_go;
	is(acknowledged($first, @later), 0, 'no commit returns');
	await_exit($node, $postmaster);
	like(log_lines($node, qr/PANIC/), qr/could not write to log file/, 'the server panics');
	is(rows_after_cut($first, @later), 0, 'recovery stops at the hole');
};

subtest 'a segment is finished only after its writes' => sub {
	my ($first, $switcher, $last) = clients(3);
	my $segment = $observer->value('SELECT pg_walfile_name(pg_current_wal_lsn())');
	hold($first);
	commit_overtaking($observer, $switcher, 'SELECT pg_switch_wal()');
	$observer->await_event($last->send_query($last->{sql_to_send}), 'LWLock:WAL%');
	is_deeply([ glob $node->data_dir . "/pg_wal/archive_status/$segment.*" ], [], 'it is not ready to archive');
	$faults->let_go;
	is(acknowledged($first, $switcher, $last), 3, 'all return');
	is(usage($node, 'overlapping_writes'), 0, 'no write overlapped from the next segment');
	wait_for_archive($node, $segment);
	is(rows_after_cut($first, $last), 2, 'both commits survive a power cut');
};

subtest 'a page that begins with a record is not written out of order' => sub {
	my ($first, $second) = clients(2);
	hold($first);
	my $to_page = $PAGE - insert_position($observer) % $PAGE;
	commit_overtaking($observer, $second, log_message($to_page) . "\\; $second->{sql_to_send}");
	$faults->let_go;
	is(acknowledged($first, $second), 2, 'both return');
	is(usage($node, 'direct_writes, overlapping_writes'), '1|0', 'the second waited for the first');
};

subtest 'COMMIT PREPARED does not wait for a read' => sub {
	plan skip_all => 'reads of WAL are not counted before PostgreSQL 18' if $node->pg_version < 18;
	my ($client) = clients(1);
	my $reads = q{SELECT FROM pg_stat_force_next_flush();
		SELECT sum(reads) FROM pg_stat_get_backend_io(pg_backend_pid()) WHERE object = 'wal'};
	my $before = $client->run($reads);
	$client->run("BEGIN; $client->{sql_to_send}; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'");
	is($client->run($reads), $before, 'it finds its record in the WAL buffers');
};

subtest 'the last padding is flushed when commits stop' => sub {
	my ($client) = clients(1);
	$client->run($client->{sql_to_send});
	my $inserted = $observer->value('SELECT pg_current_wal_insert_lsn()');
	change_settings($node, wal_writer_delay => '10ms');
	wait_until($node, "pg_current_wal_flush_lsn() >= '$inserted'");
	is(usage($node, 'direct_writes'), 1, 'without more padding');
};

subtest 'every reader of the WAL follows a load' => sub {
	my $standby = init_standby($node, 'standby');
	$standby->start;
	like(status_of($standby, 'concurrent_flushes'), qr/^t\|f\|.*at promotion/, 'a standby says when it will overlap');
	my $start = $node->safe_psql('postgres',
		"SELECT lsn FROM pg_create_logical_replication_slot('slot', 'pgoutput'); CREATE PUBLICATION every FOR TABLE t");
	my $load = sub {
		my ($server) = @_;
		$server->pgbench('--no-vacuum --client=8 --transactions=100', 0, [qr/processed: 800/], [qr/^$/], 'the load runs', {
			$server->name . '_load' => <<~'SQL' });
				\set async random(0, 9)
				SELECT set_config('synchronous_commit', CASE :async WHEN 0 THEN 'off' ELSE 'on' END, false);
				INSERT INTO t VALUES (-1, repeat('x', (random() ^ 3 * 7000)::int));
				SQL
		$server->safe_psql('postgres', 'INSERT INTO t VALUES (0)');
		is(usage($server, 'overlapping_writes > 10'), 't', 'and its writes overlap');
	};
	my $loaded = 'SELECT count(*) FROM t WHERE n = -1';

	$faults->inject(sync => 'pg_wal/0', delay => 2000);
	$load->($node);
	$faults->clear;
	my $end = $node->lsn('flush');
	$node->wait_for_replay_catchup($standby);
	is($standby->safe_psql('postgres', $loaded), 800, 'a standby has every row');
	is( $node->safe_psql('postgres', "SELECT count(*) FROM pg_logical_slot_get_binary_changes('slot', NULL, NULL,
			'proto_version', '1', 'publication_names', 'every') WHERE get_byte(data, 0) = ascii('I')"),
		801, 'so has logical decoding');
	command_like([ 'pg_waldump', '--stats=record', "--start=$start", "--end=$end", '--path', $node->data_dir ],
		qr{XLOG/NOOP}, 'pg_waldump reads the padding');

	$standby->stop;
	$faults->start($standby);
	$standby->promote;
	$faults->inject(sync => 'pg_wal/0', delay => 2000);
	$load->($standby);
	$faults->clear;
	$standby->stop('immediate');
	$standby->start;
	is($standby->safe_psql('postgres', $loaded), 1600, 'the promoted standby recovers every row');
	$standby->stop('immediate');
};

subtest 'the status says what keeps writes from overlapping' => sub {
	change_settings($node, 'waltune.group_flush' => 'adaptive', wal_init_zero => 'off');
	like(status_of($node, 'concurrent_flushes'), qr/^t\|f\|.*set wal_init_zero = on/, 'sparse segments');
	change_settings($node, 'waltune.group_flush' => 'overlap', wal_init_zero => 'on');

	$node->stop;
	plan skip_all => 'no tmpfs' if (run_command([qw(stat --file-system --format=%T /dev/shm)]))[0] ne 'tmpfs';
	my $tmpfs = File::Temp->newdir(DIR => '/dev/shm');
	my $wal = $node->data_dir . '/pg_wal';
	system_or_bail('mv', $wal, $tmpfs);
	symlink "$tmpfs/pg_wal", $wal or BAIL_OUT("$wal: $!");
	$node->start;
	cmp_ok($node->safe_psql('postgres', 'SELECT pg_current_wal_flush_lsn() - checkpoint_lsn FROM pg_control_checkpoint()'),
		'>', 256 * 1024, 'stale records are erased without direct writes too');
	$node->safe_psql('postgres', 'INSERT INTO t VALUES (0); INSERT INTO t VALUES (0)');
	like(status_of($node, 'concurrent_flushes'), qr/^t\|f\|.*does not offer direct writes/, 'tmpfs');
	is(usage($node, 'direct_writes, padding_bytes'), '0|0', 'where commits are flushed as on stock');
	$node->stop('immediate');
};

done_testing();
