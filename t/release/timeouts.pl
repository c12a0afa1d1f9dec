# A waiter that goes on early times out when it would have on stock.
use strict;
use warnings FATAL => 'all';
use Test::More;
use WalTune::HeldCommit;
use WalTune::Test;

my $held = WalTune::HeldCommit->new;
change_settings($held->node, 'waltune.early_release' => 'on');

sub add_one { my ($key) = @_; return "UPDATE t SET v = v + 1 WHERE k = $key"; }

sub await_age
{
	my ($session, $seconds) = @_;
	return $held->session->await("SELECT clock_timestamp() - query_start > '$seconds s' FROM pg_stat_activity WHERE pid = " . $session->pid);
}

subtest 'the time before the commit counts' => sub {
	my @cases = (
		[ lock_timeout => add_one(1), '55P03' ],
		[ lock_timeout => 'SELECT pg_advisory_xact_lock(1)', '55P03' ],
		[ statement_timeout => add_one(2), '57014' ]);
	$held->begin('UPDATE t SET v = 1; SELECT pg_advisory_xact_lock(1)');
	my @waiters = map { $held->session("BEGIN; SET LOCAL $_->[0] = '3s'") } @cases;
	$held->wait_of($waiters[$_], $cases[$_][1]) for 0 .. $#cases;

	await_age($waiters[-1], 1.5);
	$held->commit_until('standby');
	# A timer that began afresh at the commit would still be running.
	await_age($waiters[-1], 4);
	$held->resume;
	for my $i (0 .. $#cases)
	{
		my ($timeout, $sql, $sqlstate) = @{ $cases[$i] };
		my $reply = $waiters[$i]->await_reply;
		is($reply->{sqlstate}, $sqlstate, "$timeout ends $sql");
		like($reply->{message}, qr/due to @{[ $timeout =~ tr{_}{ }r ]}/, 'and says so');
	}
	cmp_ok($held->look('SELECT dependents FROM waltune.stat_early_release'), '>', 0, 'after going on early');
};

subtest 'a lock_timeout that is lifted after its wait' => sub {
	$held->begin('SELECT pg_advisory_xact_lock(1); ' . add_one(1));
	$held->session('BEGIN; ' . add_one(2));
	my $waiter = $held->session("SET lock_timeout = '1s'");
	$held->wait_of($waiter, 'DO $$ BEGIN PERFORM pg_advisory_xact_lock(1); SET LOCAL lock_timeout = 0; ' . add_one(2) . '; END $$');
	$held->commit_until('standby');
	is($waiter->await_reply->{sqlstate}, '55P03', 'is not lost in the next wait');
	$held->resume;
};

subtest 'a statement_timeout whose statement is over' => sub {
	$held->begin(add_one(1));
	$held->session('BEGIN; ' . add_one(2));
	$held->commit_until('standby');
	my $waiter = $held->session("SET statement_timeout = '1s'");
	is($waiter->try_query(add_one(1) . ' \; SET LOCAL statement_timeout = 0 \; ' . add_one(2))->{sqlstate},
		'57014', 'is not lost in the next wait');
	$held->resume;
};

subtest "the wait for a holder's savepoint" => sub {
	my $holder = $held->begin('SAVEPOINT s; ' . add_one(1));
	my @waiters = map { $held->session("SET waltune.early_release = $_; SET lock_timeout = '4s'; BEGIN") } qw(on off);
	$holder->run(add_one(2));
	$held->wait_of($waiters[$_], add_one($_ + 1)) for 0, 1;
	await_age($waiters[-1], 2);
	$holder->run('RELEASE s');
	$held->commit_until('standby');
	await_age($waiters[-1], 4.2);
	$held->resume;
	ok($_->succeeds, 'does not count against the wait for its transaction') for @waiters;
};

done_testing();
