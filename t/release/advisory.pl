# The hand-over of an advisory lock, at the moments between a commit's steps.
use strict;
use warnings FATAL => 'all';
use Test::More;
use WalTune::HeldCommit;
use WalTune::Test;

plan skip_all => 'this server has no injection points' if !has_injection_points();

my $held = WalTune::HeldCommit->new;
$held->look('CREATE EXTENSION injection_points');

sub stop_at { my ($point) = @_; return "SELECT injection_points_set_local(); SELECT injection_points_attach('$point', 'wait')"; }
sub go_on { my ($point) = @_; return $held->look("SELECT injection_points_detach('$point'); SELECT injection_points_wakeup('$point')"); }

for my $mode (qw(off on))
{
	subtest "a holder that is visible but has yet to release its table lock, for early_release = $mode" => sub {
		my $point = 'commit-before-releasing-locks';
		my $holder = $held->begin('SELECT pg_advisory_xact_lock(1); LOCK t IN EXCLUSIVE MODE; UPDATE t SET v = 1; ' . stop_at($point));
		my $next = $held->session("SET waltune.early_release = $mode; BEGIN");
		$held->commit_until('standby');
		$held->unblock;
		$held->session->await_event($holder, $point);

		is($held->look('SET deadlock_timeout = 10; SELECT pg_try_advisory_xact_lock(1)'), 'f', 'refuses a try, if it is stuck');
		is($held->session('SET lock_timeout = 10')->try_query('SELECT pg_advisory_xact_lock(1)')->{sqlstate}, '55P03', 'lets a wait time out');
		isnt($held->wait_of($next, 'SELECT pg_advisory_xact_lock(1) \; LOCK t IN EXCLUSIVE MODE NOWAIT'), '', 'is waited for');
		go_on($point);
		ok($next->succeeds, 'so its other locks are free');
		$held->resume;
	};
}

subtest 'two who try for a lock as its last holder ends' => sub {
	my $point = 'advisory-lock-refused';
	my $try = 'SELECT pg_try_advisory_xact_lock(1)';
	$held->hold(standby => 'SELECT pg_advisory_xact_lock(1); UPDATE t SET v = 1');
	my $early = $held->session(stop_at($point));
	$early->send_query($try);
	$held->session->await_event($early, $point);
	$held->resume;

	is($held->look($try), 'f', 'the later is refused for the sake of the earlier');
	go_on($point);
	is($early->finish, 't', 'which therefore gets it');
};

done_testing();
