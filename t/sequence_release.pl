# Sequences beside commits that release their rows before they are durable.
use strict;
use warnings FATAL => 'all';
use Test::More;
use WalTune::Sequences;
use WalTune::Session;
use WalTune::Test;

my $primary = start_node('primary', allows_streaming => 1, conf => "${QUIET_WAL}waltune.sequence_logging = adaptive");
skip_all_unless_available($primary, 'early_release');
change_settings($primary, 'waltune.early_release' => 'on');
my $standby = start_sync_standby($primary, 'standby');
my ($observer, $first, $second, $fetcher) = map { WalTune::Session->new($primary) } 1 .. 4;
$observer->run(
	'CREATE SEQUENCE s; CREATE TABLE logged AS SELECT 0::bigint AS id; CREATE UNLOGGED TABLE unlogged AS TABLE logged');

# With an unlogged row, the sequence's record is all that the first commit has to wait for.
for my $table (qw(logged unlogged))
{
	$observer->run(heat('s', 50) . 'CHECKPOINT');
	signal_walreceiver($standby, 'STOP');
	my $update = "UPDATE $table SET id = nextval('s') RETURNING id";
	my @early = map { $_->[0]->run_unless_waiting($_->[1], $observer) // () }
	  [ $first, $update ], [ $second, $update ], [ $fetcher, "SELECT nextval('s')" ];
	my $seen = $observer->run("SELECT id FROM $table");
	signal_walreceiver($standby, 'CONT');

	is("@early", '', "$table: no value is acknowledged while a released commit's record is unconfirmed");
	is($seen, 0, "$table: nor seen in a row");
	my @values = map { $_->finish } $first, $second, $fetcher;
	ok($values[0] < $values[1] && $values[1] < $values[2], "$table: the second writer went on early");
}

$_->disconnect for $observer, $first, $second, $fetcher;
done_testing();
