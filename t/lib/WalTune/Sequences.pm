# What the tests of sequences share.
package WalTune::Sequences;

use strict;
use warnings FATAL => 'all';
use Carp;
use Exporter qw(import);
use WalTune::Test;

our @EXPORT = qw(@MODES @SAFE_MODES $QUIET_WAL set_mode has_fetch_hooks heat crash promote signal_walreceiver);

our @SAFE_MODES = qw(per_fetch confirmed adaptive);
our @MODES = ('prelog', @SAFE_MODES);

# Settings under which WAL that no commit waits for stays in memory.
our $QUIET_WAL = "wal_writer_delay = 10s\nautovacuum = off\nbgwriter_lru_maxpages = 0\n";

sub set_mode { my ($mode) = @_; return "SET waltune.sequence_logging = $mode;"; }

# Without them, sequences are logged at commit.
sub has_fetch_hooks
{
	my ($node) = @_;
	my $has_them = $node->safe_psql('postgres', 'SELECT fetches IS NOT NULL FROM waltune.stat_sequence') eq 't';
	croak 'this server must have the hooks in nextval' if !$has_them && $ENV{PATCHED_FLAVOR};
	return $has_them;
}

# Statements that commit fetches until adaptive logs at least that many values ahead.
sub heat
{
	my ($sequence, $batch) = @_;
	return qq{
		DO \$\$BEGIN
			FOR i IN 1..100000 LOOP
				PERFORM nextval('$sequence');
				COMMIT;
				IF waltune.get_sequence_batch('$sequence') >= $batch THEN RETURN; END IF;
			END LOOP;
			RAISE 'the batch of $sequence does not grow to $batch';
		END\$\$;};
}

# Crashes the server under these connections, and recovers it.
sub crash
{
	my ($node, @connections) = @_;
	$node->stop('immediate');
	$_->disconnect for @connections;
	$node->start;
	return;
}

# Lets the standby take commits without a standby of its own.
sub promote
{
	my ($standby) = @_;
	$standby->promote;
	change_settings($standby, synchronous_standby_names => '');
	return;
}

# STOP leaves a standby connected but silent, until CONT.
sub signal_walreceiver
{
	my ($standby, $signal) = @_;
	my $pid = $standby->safe_psql('postgres',
		"SELECT pid FROM pg_stat_activity WHERE backend_type = 'walreceiver'");
	kill $signal, $pid or croak "could not signal $pid: $!";
	return;
}

1;
