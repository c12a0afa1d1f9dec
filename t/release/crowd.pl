# The queue for a crowded row only delays, and no wait of early release swallows another's wake-up.
use strict;
use warnings FATAL => 'all';
use Test::More;
use WalTune::HeldCommit;
use WalTune::Session qw(answered);
use WalTune::Test;
use WalTune::Wait qw(poll_until);

my $held = WalTune::HeldCommit->new('max_connections = 70');
change_settings($held->node, 'waltune.early_release' => 'on');
$held->look('CREATE TABLE child (k int REFERENCES t)');

my $upsert = 'INSERT INTO t VALUES (1, 0) ON CONFLICT (k) DO UPDATE SET v = t.v + 1';
sub queued { return $held->look('SELECT queued FROM waltune.stat_early_release'); }

sub waiter
{
	my ($before) = @_;
	my $session = $held->session($before);
	$held->wait_of($session, $upsert);
	return $session;
}

# Three who wait for an idle holder, and the three that the queue lets in after them, which it returns.
sub fill_queue
{
	my ($before) = @_;
	$held->begin($upsert);
	waiter() for 1 .. 3;
	return map { waiter($before) } 1 .. 3;
}

subtest 'a lock that is granted while its log message is held back' => sub {
	$held->begin('UPDATE t SET v = 1 WHERE k = 1');
	my $blocker = $held->session('BEGIN; UPDATE t SET v = 1 WHERE k = 2');
	my $dependent = $held->session('SET log_lock_waits = on; SET deadlock_timeout = 1; SET client_min_messages = log');
	# Or the timer for its statistics would wake it.
	$dependent->run('SELECT pg_stat_force_next_flush()');
	$dependent->send_query('DO $$ BEGIN UPDATE t SET v = v + 10 WHERE k = 1; UPDATE t SET v = v + 10 WHERE k = 2; END $$');
	# It must wait already: one who comes long after the commit does not go on early.
	$held->wait_of($dependent);
	$held->commit_until('standby');
	poll_until('the message is not held back', sub { $held->wait_of($dependent) eq 'CommitDependency' });
	$blocker->run('ROLLBACK');
	$held->resume;
	ok($dependent->succeeds, 'is noticed');
};

subtest 'a short lock_timeout' => sub {
	fill_queue();
	is($held->session('SET lock_timeout = 5')->try_query($upsert)->{sqlstate}, '55P03', 'ends the wait');
	is(queued(), 0, 'without time in the queue');
	waiter();
	is(queued(), 1, 'where others stand back');
};

subtest 'a failed subtransaction' => sub {
	for my $inside (fill_queue('BEGIN; SAVEPOINT s'))
	{
		$held->look('SELECT pg_cancel_backend(' . $inside->pid . ')');
		$inside->await_reply;
	}
	waiter();
	is(queued(), 0, 'gives up its turn');
};

for my $timeout ('statement_timeout = 6', 'lock_timeout = 16')
{
	subtest "waiters that keep giving up by $timeout" => sub {
		$held->begin($upsert);
		waiter() for 1 .. 3;
		my @impatient = map { $held->session } 1 .. 12;
		$_->send_query("SELECT 'SET $timeout', '$upsert' FROM generate_series(1, 100000) \\gexec")
		  for @impatient;
		poll_until('nobody queues', sub { answered(0.001, @impatient); queued() > 20 });
		# Three of them take all the places for good.
		for my $patient (map { $held->session } 1 .. 4)
		{
			$patient->send_query($upsert);
			my $event = 'SELECT wait_event FROM pg_stat_get_activity(' . $patient->pid . ')';
			poll_until('the stall goes unnoticed', sub { answered(0.001, @impatient); $held->look($event) eq 'transactionid' });
		}
		# Counting their departures as turns hides it for as long as they never pause.
		cmp_ok(queued(), '<', 6000, 'do not hide that the queue has stalled');
		$held->look('SELECT pg_terminate_backend(' . $_->pid . ')') for @impatient;
	};
}

subtest 'dependents that wait only for each other' => sub {
	# Under "on", the held commit would soon count as stuck and turn newcomers away too.
	my $settings = 'SET waltune.early_release = provisional; SET synchronous_commit = local';
	$held->hold(standby => $upsert);
	my $join = sub {
		my $session = $held->session($settings);
		$session->send_query($upsert);
		my $event;
		poll_until('it never waits', sub { ($event = $held->wait_of($session)) !~ /WalWrite/i });
		return $event;
	};
	is(join(' ', map { $join->() } 1 .. 32), join(' ', ('CommitDependency') x 32), 'can be many');
	is($join->(), 'transactionid', 'but then a newcomer waits for the lock');
	$join->() for 1 .. 6;
	cmp_ok(queued(), '>', 0, 'and a crowd of those takes turns');
	$held->resume;
	ok($held->session->await('SELECT v = 40 FROM t WHERE k = 1'), 'until all have committed');
	$held->hold(standby => $upsert);
	is($join->(), 'CommitDependency', 'after which a newcomer goes on early again');
	$held->resume;
};

my $insert = 'INSERT INTO child VALUES (1)';
my $update = 'UPDATE t SET v = v + 1 WHERE k = 1';
# The habit forms only if the update comes within a millisecond, so it can take several tries.
my $form_habit = "DO \$\$ BEGIN $insert; $update; END \$\$;" x 2;

sub crowd_the_parent
{
	# No session that has had a turn may be used again.
	$held->look('SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_xid IS NOT NULL');
	$held->look('DELETE FROM child');
	$held->start_over;
	return map { $held->session("BEGIN; $insert") } 1 .. 4;
}

subtest 'sessions that idle in their turn before a foreign key is checked' => sub {
	crowd_the_parent();
	poll_until('the queue never fills', sub { $held->session("$form_habit BEGIN; $insert"); queued() > 0 });
	$held->session($form_habit x 10);
	is(queued(), 1, 'fill the queue only once');
};

subtest 'a statement_timeout that is shorter than a stall of that queue' => sub {
	# On a busy machine any statement can take that long, so one round without an error will do.
	poll_until(
		'the first who stands back always times out',
		sub {
			my $reply;
			crowd_the_parent();
			poll_until('the queue never fills',
				sub { $reply = $held->session('SET statement_timeout = 120')->try_query("$form_habit BEGIN; $insert"); queued() > 0 });
			return !$reply->{sqlstate};
		});
	pass('is not used up in it');
};

for my $case (
	[ 'a transaction that holds a row, which those inside may need', '', 'INSERT INTO t SELECT pg_backend_pid() + 3;' ],
	[ 'a session that has just wasted one', "BEGIN; $insert; SELECT pg_sleep(0.03); ROLLBACK; $form_habit", '' ])
{
	my ($who, $earlier, $first) = @$case;
	crowd_the_parent();
	$held->session("$form_habit $earlier BEGIN; $first $insert") for 1 .. 12;
	is(queued(), 0, "that turn is not for $who");
}

done_testing();
