# Early release and each way to hold or ask for a row, advisory locks and NOTIFY.
use strict;
use warnings FATAL => 'all';
use Test::More;
use WalTune::HeldCommit;
use WalTune::Session;
use WalTune::Test;

my $held = WalTune::HeldCommit->new('max_prepared_transactions = 1');
my $node = $held->node;
$held->look(
	'CREATE TABLE child (k int REFERENCES t ON UPDATE RESTRICT); CREATE EXTENSION pgrowlocks;
	CREATE TABLE wide (k int PRIMARY KEY, v text); ALTER TABLE wide ALTER v SET STORAGE EXTERNAL');

my $add_one = 'UPDATE t SET v = v + 1 WHERE k = 1';
my $off = 'SET waltune.early_release = off';
my $local = 'SET synchronous_commit = local';

sub lock_row { my ($mode) = @_; return "SELECT v FROM t WHERE k = 1 FOR $mode"; }
sub guarded_by { my ($mode) = @_; return lock_row($mode) . '; UPDATE t SET v = 7 WHERE k = 2'; }
sub counted { my ($columns) = @_; return $held->look("SELECT $columns FROM waltune.stat_early_release"); }

subtest 'a row that is only locked, to guard another' => sub {
	my %passers = (
		'a rollback to a savepoint' => 'SAVEPOINT s; ' . lock_row('UPDATE') . '; ROLLBACK TO s',
		'a deletion that is undone' => 'SAVEPOINT s; DELETE FROM t WHERE k = 1; ROLLBACK TO s');
	for my $passer (sort keys %passers)
	{
		$held->hold(standby => guarded_by('UPDATE'));
		like($held->at_once($held->session, "BEGIN; $passers{$passer}; SELECT v FROM t WHERE k = 2"),
			qr/7$/, 'a dependent sees what the lock guarded');
		my $third = $held->session("$off; BEGIN");
		is($held->wait_of($third, lock_row('NO KEY UPDATE')), 'transactionid', "the lock outlasts $passer");
		$held->resume;
		$third->finish;
	}

	$held->hold(standby => guarded_by('NO KEY UPDATE'));
	is($held->dependent->run('SELECT sum(v) FROM t'), 17, 'an update passes a lock of its own strength');
	$held->resume;

	$held->hold(standby => guarded_by('UPDATE'));
	my $updater = $held->session('BEGIN');
	is($held->wait_of($updater, $add_one), 'CommitDependency', 'a plain update waits for FOR UPDATE');
	$held->resume;
	$updater->finish;
	is($held->at_once($held->session, lock_row('KEY SHARE')), 0, 'so that a foreign key can still share its row');

	$held->hold(standby => guarded_by('UPDATE'));
	is($held->at_once($held->session('BEGIN'), lock_row('UPDATE') . "; $add_one RETURNING v"),
		"0\n1", 'an update under its own FOR UPDATE does not');
	$held->resume;
};

subtest 'a weaker lock waits, or others would queue behind the stronger one after it has gone' => sub {
	for my $modes ([ 'NO KEY UPDATE', 'SHARE' ], map { [ 'UPDATE', $_ ] } 'KEY SHARE', 'SHARE', 'NO KEY UPDATE')
	{
		my ($strong, $weak) = @$modes;
		$held->hold(standby => guarded_by($strong));
		my $weaker = $held->session('BEGIN');
		is($held->wait_of($weaker, lock_row($weak)), 'CommitDependency', "$weak waits for $strong");
		$held->resume;
		$weaker->finish;
		is($held->look(q{SELECT multi FROM pgrowlocks('t') WHERE locked_row = (SELECT ctid FROM t WHERE k = 1)}),
			'f', 'and then has it alone');
	}
};

subtest 'a stronger lock waits, or it would turn away those whom the commit admits' => sub {
	my @stronger = (lock_row('UPDATE'), 'DELETE FROM t WHERE k = 1', 'UPDATE t SET k = 5 WHERE k = 1');
	my @cases = (
		(map { ([ $add_one, $_ ], [ $add_one, "$add_one; $_" ], [ guarded_by('KEY SHARE'), $_ ]) } @stronger),
		[ guarded_by('NO KEY UPDATE'), lock_row('UPDATE') ],
		[ guarded_by('SHARE'), $add_one, 'SHARE' ]);
	for my $case (@cases)
	{
		my ($first, $next, $admitted) = @$case;
		$held->hold(standby => $first);
		my $stronger = $held->session('BEGIN');
		is($held->wait_of($stronger, $next), 'CommitDependency', "$next waits for $first");
		is($held->at_once($held->session("$off; $local"), lock_row(($admitted // 'KEY SHARE') . ' NOWAIT')), 0, 'and turns nobody away');
		$held->resume;
		$stronger->finish;
	}

	$held->hold(standby => lock_row('UPDATE') . "; $add_one; $add_one");
	is($held->at_once($held->session('BEGIN'), lock_row('UPDATE')), 2, 'an update under FOR UPDATE is as strong as that');
	$held->resume;
};

subtest 'a commit that a transaction sees holds no lock against it' => sub {
	my @cases = (
		(map { ([ lock_row('UPDATE'), lock_row("$_ SKIP LOCKED"), 0 ], [ lock_row('UPDATE'), lock_row("$_ NOWAIT"), 0 ]) }
			  'KEY SHARE', 'SHARE', 'NO KEY UPDATE'),
		[ lock_row('SHARE'), lock_row('UPDATE NOWAIT'), 0 ],
		[ 'LOCK wide IN SHARE MODE', 'LOCK wide IN EXCLUSIVE MODE NOWAIT', '' ],
		[ 'LOCK wide IN SHARE MODE', 'SET LOCAL lock_timeout = 1; LOCK wide IN EXCLUSIVE MODE', '' ],
		[ 'SELECT pg_advisory_xact_lock_shared(1)', 'SELECT pg_try_advisory_xact_lock(1)', 't' ],
		[ 'SELECT pg_advisory_xact_lock(1)', 'SELECT pg_try_advisory_lock(1)', 't' ],
		[ 'SELECT', 'SELECT pg_xact_status(xmin::text::xid8) FROM t WHERE k = 3', 'committed' ]);
	for my $case (@cases)
	{
		my ($lock, $attempt, $result) = @$case;
		$held->hold(standby => "$lock; UPDATE t SET v = 7 WHERE k > 1");
		my $dependent = $held->dependent('', 2);
		is($held->wait_of($dependent, $attempt), 'CommitDependency', "$attempt outwaits $lock");
		$held->resume;
		is($dependent->finish, $result, 'and succeeds');
	}
};

subtest 'one who must wait is overtaken only once' => sub {
	# Each round's victim has made way for the one before.
	my ($victim, $third) = map { WalTune::Session->new($node) } 1, 2;
	for my $waiter ("$off; BEGIN; $add_one", 'BEGIN; INSERT INTO t VALUES (1, 0)', 'BEGIN; ' . lock_row('UPDATE'))
	{
		$held->hold(standby => 'UPDATE t SET v = 1');
		my $passer = $held->dependent('', 2);
		$held->wait_of($victim, $waiter);
		is($held->wait_of($passer, "$add_one; COMMIT"), 'CommitDependency', 'a writer passes it');
		$held->look('SELECT pg_cancel_backend(' . $held->holder->pid . ')');
		$held->holder->finish;
		wait_until($node, "wait_event = 'SyncRep' FROM pg_stat_get_activity(" . $passer->pid . ')');
		$held->wait_of($victim);
		is($held->wait_of($third, "BEGIN; $add_one; ROLLBACK"), 'transactionid', 'the next does not');
		$held->unblock;
		is($victim->await_reply->{sqlstate} || 'success', $waiter =~ /INSERT/ ? '23505' : 'success', 'and then it is served');
		$victim->run('ROLLBACK; RESET ALL');
		$third->finish;
		($victim, $third) = ($third, $victim);
	}
};

subtest 'advisory locks' => sub {
	my $lock = 'SELECT pg_advisory_xact_lock(1)';
	my $append = "BEGIN \\; $lock \\; INSERT INTO t SELECT max(k) + 1, 0 FROM t";
	$held->hold(standby => "$lock; $lock; INSERT INTO t VALUES (4, 0)");
	is($held->at_once($held->session, 'SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_lock_shared(1)'), 'f|f', 'a try fails');
	my $waiter = $held->session('SET lock_timeout = 10');
	is($waiter->try_query('SELECT pg_advisory_lock(1)')->{sqlstate}, '55P03', "a session's lock waits, and is given up");
	my @appenders = map { $held->session($local) } 1 .. 3;
	is($held->wait_of($_, "$append \\; COMMIT"), 'CommitDependency', 'the next holder goes on') for @appenders;
	is(counted('released, dependents'), '4|3', 'and commits');
	my $open = $held->session;
	is($held->wait_of($open, "$append RETURNING k"), 'CommitDependency', 'its results are never provisional');
	$held->resume;
	$_->finish for @appenders;
	is($open->finish, "\n8", 'each sees what the last did');

	$held->begin('ROLLBACK');
	$held->commit_until(standby => "$add_one RETURNING pg_advisory_xact_lock(1) \\bind");
	is($held->wait_of($held->session($local), $lock), 'CommitDependency', "one that a statement's portal owns is released too");
	$held->resume;

	for my $waiter ($off, 'BEGIN ISOLATION LEVEL REPEATABLE READ')
	{
		$held->hold(standby => "$lock; $add_one");
		is($held->wait_of($held->session($waiter), $lock), 'transactionid', "it is kept against $waiter");
		$held->resume;
	}

	$held->hold(standby => "$lock; SELECT pg_advisory_lock(1); $add_one");
	is($held->wait_of($held->session, $lock), 'advisory', 'and if the session holds it too');
	$held->resume;
	$held->holder->run('SELECT pg_advisory_unlock(1)');

	$held->hold(standby => "SAVEPOINT s; $lock; ROLLBACK TO s; $add_one");
	is($held->at_once($held->session, 'SELECT pg_try_advisory_xact_lock(1)'), 't', 'one that was rolled back is free');
	$held->resume;
};

subtest 'MultiXacts stay small' => sub {
	my $members = q{SELECT multi, cardinality(xids) FROM pgrowlocks('t')};
	$held->hold(standby => guarded_by('UPDATE'));
	is($held->wait_of($held->session($local), lock_row('UPDATE')), 'CommitDependency', "locker $_ commits") for 1 .. 4;
	is($held->look("$members WHERE multi"), 't|2', 'a queue of lockers leaves the last two');
	$held->resume;

	my $upsert = 'INSERT INTO t VALUES (1, 0) ON CONFLICT (k) DO UPDATE SET v = t.v + 1';
	$held->hold(standby => $upsert);
	$held->wait_of($held->session($local), $_) for $upsert, $add_one, 'BEGIN;' . lock_row('NO KEY UPDATE') . "; $add_one; COMMIT";
	is($held->at_once($held->session('BEGIN'), "$upsert RETURNING v, xmax = xmin"), '5|t', 'a queue of updaters needs none');
	$held->resume;
};

subtest 'foreign keys' => sub {
	$held->hold(standby => 'INSERT INTO child VALUES (1)');
	my $deleter = $held->session;
	is($held->wait_of($deleter, 'DELETE FROM t WHERE k = 1'), 'CommitDependency', 'a deletion waits for the child');
	$held->resume;
	is($deleter->await_reply->{sqlstate}, '23503', 'and finds the new child');
	$held->look('DELETE FROM child');

	$held->hold(standby => 'DELETE FROM t WHERE k = 1');
	my $inserter = $held->session;
	is($held->wait_of($inserter, 'INSERT INTO child VALUES (1)'), 'CommitDependency', 'a child passes the deletion');
	$held->resume;
	is($inserter->await_reply->{sqlstate}, '23503', 'and finds no parent');

	$held->begin("INSERT INTO child VALUES (1); $add_one");
	my $sharer = $held->session('BEGIN; INSERT INTO child VALUES (1)');
	$held->commit_until('standby');
	my $dependent = $held->dependent;
	is($held->at_once($sharer, 'INSERT INTO child VALUES (1);' . lock_row('KEY SHARE')), 0, 'a key-share locker sees nothing');
	is($dependent->run('SELECT v FROM t WHERE k = 1'), 11, 'an update passes one that is in a MultiXact');
	is($held->wait_of($dependent, lock_row('UPDATE')), 'transactionid', 'and keeps the running lockers');
	is($held->at_once($sharer, 'ROLLBACK'), '', 'which depend on nothing');
	$held->resume;
	$dependent->finish;
	$dependent->run('DELETE FROM child; COMMIT');
};

subtest 'unique keys and TOAST' => sub {
	$held->hold(standby => 'INSERT INTO t VALUES (4, 1); DELETE FROM t WHERE k = 2; UPDATE t SET v = 1 WHERE k = 1');
	my $inserter = $held->session;
	is($held->wait_of($inserter, 'INSERT INTO t VALUES (4, 2)'), 'transactionid', 'a plain duplicate waits as on stock');
	my $dependent = $held->dependent;
	is($held->at_once($dependent, 'INSERT INTO t VALUES (2, 5) RETURNING v'), 5, 'a dependent can reuse a deleted key');
	is($held->wait_of($dependent, 'INSERT INTO t VALUES (4, 2)'), 'CommitDependency', 'its violation is held back');
	$held->resume;
	is($_->await_reply->{sqlstate}, '23505', 'and then reported') for $inserter, $dependent;
	is($dependent->run('ROLLBACK; SELECT v FROM t WHERE k = 4'), 1, 'a retry sees the cause');

	my $append = q{UPDATE wide SET v = v || repeat('x', 9000) RETURNING length(v)};
	$held->hold(standby => $append, q{INSERT INTO wide VALUES (1, '')});
	is($held->at_once($held->session('BEGIN'), $append), 18_000, 'a dependent reads and replaces a TOASTed value');
	$held->resume;
};

subtest 'those who take no dependency' => sub {
	$held->hold(standby => 'UPDATE t SET v = 1 WHERE k < 3');
	is($held->at_once($held->session("SET synchronous_commit = off"), 'SELECT k FROM t FOR UPDATE SKIP LOCKED'),
		3, 'SKIP LOCKED skips');
	is($held->session->try_query(lock_row('UPDATE NOWAIT'))->{sqlstate}, '55P03', 'NOWAIT fails');
	my @isolated = map { $held->session("BEGIN ISOLATION LEVEL $_") } 'REPEATABLE READ', 'SERIALIZABLE';
	is($held->wait_of($isolated[$_], "DELETE FROM t WHERE k = $_ + 1"), 'transactionid', 'a single snapshot waits') for 0, 1;
	is($held->wait_of($held->session, 'BEGIN; LOCK t; COMMIT'), 'relation', 'a table lock stays');
	is(counted('dependents'), 0, 'none of them went on early');
	$held->resume;
	is($_->await_reply->{sqlstate}, '40001', 'and fails as on stock') for @isolated;

	$held->hold(standby => 'UPDATE t SET v = 1 WHERE k = 3');
	my $first = $held->session("$local; BEGIN; $add_one");
	$held->faults->inject(write => 'pg_wal/0', 'hold');
	$held->wait_of($first, 'COMMIT');
	my $next = $held->dependent($local);
	is($next->run('SELECT v FROM t WHERE k = 3'), 0, 'the dependent of a local commit sees none that awaits the standby');
	$held->faults->clear;
	is($next->run('COMMIT; SELECT v FROM t WHERE k = 1'), 11, 'and does not wait for it');
	$held->resume;
};

subtest 'commits that keep their locks' => sub {
	my %reasons = (
		drops_files => 'DROP TABLE doomed',
		invalidates => 'CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 1',
		subtransactions =>
		  'DO $$BEGIN FOR i IN 1..65 LOOP BEGIN INSERT INTO t VALUES (10 + i); EXCEPTION WHEN OTHERS THEN END; END LOOP; END$$',
		origin => q{SELECT pg_replication_origin_session_setup('origin')},
		prepared => 'SELECT');
	$held->look(q{CREATE TABLE doomed (); SELECT pg_replication_origin_create('origin')});
	for my $reason (sort keys %reasons)
	{
		my $holder = $held->begin("$add_one; $reasons{$reason}");
		$holder->run(q{PREPARE TRANSACTION 'p'}) if $reason eq 'prepared';
		$held->commit_until(standby => $reason eq 'prepared' ? q{COMMIT PREPARED 'p'} : 'COMMIT');
		is($held->wait_of($held->session, $add_one), 'transactionid', "$reason: the next writer waits");
		is(counted("released, kept_$reason"), '0|1', 'and the reason is counted');
		$held->resume;
		$holder->run('SELECT pg_replication_origin_session_reset()') if $reason eq 'origin';
	}
	$held->start_over;
	$held->session("SET synchronous_commit = off; $add_one; RESET ALL; CREATE DATABASE forced STRATEGY file_copy");
	is(counted('kept_asynchronous, kept_forced_sync'), '1|1', 'so are commits that flush never or always');
};

subtest 'NOTIFY' => sub {
	$held->begin("$add_one; NOTIFY news, 'first'");
	my $listener = $held->session('LISTEN news');
	my $notifier = $held->session("$local; LISTEN news");
	$held->commit_until('standby');
	is($held->wait_of($notifier, q{UPDATE t SET v = 1 WHERE k = 2\; NOTIFY news, 'second'}), 'CommitDependency', 'the next notifier ends in turn');
	is(counted('released'), 2, 'after it has committed');
	is($listener->run('SELECT 1'), '1', 'its message does not overtake');
	my $newcomer = $held->dependent;
	is($held->wait_of($newcomer, 'LISTEN news; COMMIT'), 'CommitDependency', 'a dependent waits before it listens');
	my $late = $held->session('LISTEN news');
	$held->resume;
	like($notifier->finish, qr/"first".*"second"/s, "a session's own message is there when NOTIFY returns");
	like($_->run('SELECT 1'), qr/"first".*"second"/s, 'listeners get both, in order') for $listener, $late;

	$held->hold(standby => "$add_one; NOTIFY jobs");
	$node->safe_psql('template1', "$local; SELECT pg_notify('other', repeat(i::text, 7000)) FROM generate_series(1, 9) AS i");
	my $worker = $held->session('LISTEN jobs');
	is($worker->run('SELECT sum(v) FROM t'), 0, "a new listener does not see a held commit that the queue's head has left behind");
	$held->resume;
	like($worker->run('SELECT 1'), qr/notification "jobs"/, 'and so hears of it');
};

done_testing();
