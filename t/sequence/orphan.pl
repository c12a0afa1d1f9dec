# A session that outlives the postmaster gives nothing back, and so aborts only once.
use strict;
use warnings FATAL => 'all';
use Test::More;
use WalTune::Processes;
use WalTune::Session;
use WalTune::Test;

my $node = start_node('main', defaults => 1, conf => "shared_buffers = 16MB\nmax_parallel_workers_per_gather = 0\n");
plan skip_all => 'this server has no I/O workers' if $node->pg_version < 18;

my ($orphan, $observer) = map { WalTune::Session->new($node) } 1, 2;
my $scan = 'SELECT count(*) FROM fresh';
$orphan->run("BEGIN; CREATE TABLE fresh WITH (fillfactor = 10) AS SELECT generate_series(1, 50000); $scan");
my @workers = split /\n/, $observer->run(q{SELECT pid FROM pg_stat_activity WHERE backend_type = 'io worker'});
$observer->await_event($orphan, 'ClientRead');

# To drop the table, the abort has to wait for this read, and there it begins to exit anew.
my @processes = server_processes($node);
kill STOP => @workers;
$orphan->send_query($scan);
$observer->await_event($orphan, 'AioIoCompletion');
kill KILL => $processes[0];
await_exit($node, $orphan->pid);
kill KILL => @workers;
await_exit($node, @processes);

is(log_lines($node, qr/AbortTransaction while in/), '', 'its transaction is aborted once');

done_testing();
