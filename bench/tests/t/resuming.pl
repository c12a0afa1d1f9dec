# Ctrl-C and a crash of the tool lose at most one run.
use strict;
use warnings FATAL => 'all';
use Bench;
use Test::More;

my @run = ('run', two_arms(), qw(--pairs 3 --seconds 0.3 --warm-up 0 --out r));

sub start_until_in_run
{
	my ($finished, @arguments) = @_;
	my $call = start_bench(@arguments);
	wait_until("$finished runs are stored", sub { stored_runs('r') >= $finished });
	wait_until('pgbench runs', sub { grep { m{bin/pgbench} } values %{ own_processes() } });
	return $call;
}

my $call = start_until_in_run(1, @run);
$call->{handle}->signal('INT');
is(finish_bench($call)->{status}, 130, 'Ctrl-C ends the tool');
like($call->{err}, qr/\[1\/6, \d.* left\].*--resume/s, 'which showed the time left, and says how to go on');
leaves_nothing('Ctrl-C');
like(bench(qw(report r))->{out}, qr/Incomplete/, 'a report says that runs are missing');

my $kept = read_file('r/runs.jsonl');
fails_with('a used folder is refused', qr/already in use.*--resume/s, @run);
fails_with('so is another experiment', qr/differs in: clients/, @run, qw(--clients 2 --resume));
is(read_file('r/runs.jsonl'), $kept, 'and neither changes it');

$call = start_until_in_run(stored_runs('r') + 1, @run, '--resume');
$call->{handle}->signal('KILL');
finish_bench($call);
wait_until("the dead tool's children have gone", sub { !%{ own_processes() } });

$kept = read_file('r/runs.jsonl');
write_file('r/runs.jsonl', $kept . '{"crc32":"12');
fails_with('half a line is noticed', qr/cut short.*--resume/s, qw(report r));
succeeds('the folder alone is enough to resume', qw(run --resume --out r));
is(substr(read_file('r/runs.jsonl'), 0, length $kept), $kept, 'earlier runs are kept');
is_deeply([ sort map { "$_->{arm}$_->{round}" } stored_runs('r') ], [qw(a0 a1 a2 b0 b1 b2)], 'each run is there once');
leaves_nothing('a resumed crash');
done_testing();
