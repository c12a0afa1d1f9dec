# Random work on sequences from several connections, checked against a ledger
# of the furthest value that each sequence has had acknowledged.
package WalTune::SequenceRun;

use strict;
use warnings FATAL => 'all';
use List::Util qw(any);
use WalTune::Sequences;
use WalTune::Session;

# Name => options. None can reach its limit.
my %SEQUENCES = (up => '', down => 'INCREMENT -3', cached => 'CACHE 7', narrow => 'AS integer CYCLE');
my @NAMES = sort keys %SEQUENCES;
my $CONNECTIONS = 4;

# With "unsafe", every fetch is made under prelog but entered in the ledger all the same.
sub new
{
	my ($class, %options) = @_;
	return bless { %options, furthest => {}, acknowledged => 0, repeats => [] }, $class;
}

sub acknowledged { my ($self) = @_; return $self->{acknowledged}; }
sub repeats { my ($self) = @_; return @{ $self->{repeats} }; }

# The run's own generator: the test modules draw from Perl's.
sub below
{
	my ($self, $bound) = @_;
	$self->{seed} = ($self->{seed} * 48_271 + 1) % 2_147_483_647;
	return int($self->{seed} / 256) % $bound;
}

sub _pick { my ($self, @choices) = @_; return $choices[ $self->below(scalar @choices) ]; }

sub schema
{
	return join '', 'CREATE EXTENSION pg_waltune; CREATE TABLE logged (id bigint);',
	  'CREATE UNLOGGED TABLE unlogged (id bigint);',
	  map { "CREATE SEQUENCE $_ $SEQUENCES{$_};" } @NAMES;
}

sub open_connections
{
	my ($self, $node, $database) = @_;
	$self->{observer} = WalTune::Session->new($node, dbname => $database);
	$self->{clients} =
	  [ map { { connection => WalTune::Session->new($node, dbname => $database) } } 1 .. $CONNECTIONS ];
	for my $client (@{ $self->{clients} })
	{
		$self->_end_transaction($client);
		$self->_change_settings($client);
	}
	return;
}

sub close_connections
{
	my ($self) = @_;
	$_->disconnect for $self->{observer}, map { $_->{connection} } @{ $self->{clients} };
	return;
}

# Undef if the client now waits for a standby that is gone; it then does nothing more.
sub _run
{
	my ($self, $client, $sql) = @_;
	return $client->{connection}->run($sql) if !$self->{standby_is_gone};
	my $answer = $client->{connection}->run_unless_waiting($sql, $self->{observer});
	$client->{stuck} = !defined $answer;
	return $answer;
}

sub _end_transaction
{
	my ($self, $client) = @_;
	@{$client}{qw(open values locks)} = (0, [], {});
	return;
}

sub _acknowledge
{
	my ($self, $client) = @_;
	for my $entry ($client->{synchronous} ? @{ $client->{values} } : ())
	{
		my ($name, $distance) = @$entry;
		$self->{furthest}{$name} = $distance if $distance > ($self->{furthest}{$name} // 0);
		$self->{acknowledged}++;
	}
	return $self->_end_transaction($client);
}

# synchronous_commit is left alone in an open transaction.
sub _use_settings
{
	my ($self, $client, $mode, $prelog, $synchronous) = @_;
	$client->{promised} = $mode ne 'prelog';
	my $sql = set_mode($self->{unsafe} ? 'prelog' : $mode) . "SET waltune.sequence_prelog = $prelog;";
	$sql .= "SET waltune.sequence_max_batch = $prelog;";
	if (!$client->{open})
	{
		$client->{synchronous} = $synchronous;
		$sql .= 'SET synchronous_commit = ' . ($synchronous ? 'on' : 'off');
	}
	return $self->_run($client, $sql);
}

# Some clients are outside the promise, and must not harm those within it.
sub _change_settings
{
	my ($self, $client) = @_;
	my $mode = $self->_pick(qw(prelog per_fetch), qw(confirmed adaptive) x 3);
	return $self->_use_settings($client, $mode, $self->_pick(1, 5, 32, 32, 1000), $self->below(8) > 0);
}

# A sequence on which the client can take this lock without waiting, or undef.
sub _lock_sequence
{
	my ($self, $client, $lock) = @_;
	my $name = $self->{focus} // $self->_pick(@NAMES);
	my @held = map { $_->{locks}{$name} // () } grep { $_ != $client } @{ $self->{clients} };
	return if any { $_ eq 'alter' || $lock eq 'alter' } @held;
	$client->{locks}{$name} = $lock if ($client->{locks}{$name} // '') ne 'alter';
	return $name;
}

sub _take_values
{
	my ($self, $client, $name, $sql, $promised) = @_;
	my $values = $self->_run($client, $sql) // return;
	push @{ $client->{values} }, map { [ $name, abs ] } split /\n/, $values if $promised;
	return $client->{open} ? () : $self->_acknowledge($client);
}

sub _fetch
{
	my ($self, $client) = @_;
	my $name = $self->_lock_sequence($client, 'fetch') // return;
	my $protected = $self->below(12) == 0;
	my $function = $protected && !$self->{unsafe} ? 'waltune.nextval' : 'nextval';
	my $count = $self->_pick(1, 1, 1, 2, 9, 40);
	my $select = "SELECT $function('$name') FROM generate_series(1, $count)";
	my $sql = $self->_pick(
		($select) x 6,
		(map { "INSERT INTO $_ $select RETURNING id" } qw(logged unlogged)),
		$client->{open} ? "SAVEPOINT s; $select; ROLLBACK TO s" : $select);
	return $self->_take_values($client, $name, $sql, $client->{promised} || $protected);
}

sub _alter
{
	my ($self, $client) = @_;
	my $name = $self->_lock_sequence($client, 'alter') // return;
	my $start = $name eq 'down' ? -1 : 1;
	my $change = $self->_pick('CACHE 1', 'CACHE 7', "START WITH $start", 'OWNED BY NONE',
		"SET UNLOGGED\\; ALTER SEQUENCE $name SET LOGGED");
	$self->_run($client, "ALTER SEQUENCE $name $change") // return;
	return $client->{open} ? () : $self->_end_transaction($client);
}

sub _begin_or_end
{
	my ($self, $client) = @_;
	if (!$client->{open})
	{
		$client->{open} = 1;
		return $self->_run($client, 'BEGIN');
	}
	my $prepared = "'" . $client->{connection}->pid . "'";
	my $end = $self->_pick(
		qw(COMMIT COMMIT ROLLBACK ROLLBACK),
		$self->{standby_is_gone} ? () : "PREPARE TRANSACTION $prepared; COMMIT PREPARED $prepared");
	$self->_run($client, $end) // return;
	return $end eq 'ROLLBACK' ? $self->_end_transaction($client) : $self->_acknowledge($client);
}

sub _maintain
{
	my ($self, $client) = @_;
	return $self->_run($client, $self->_pick('CHECKPOINT', 'DISCARD SEQUENCES'));
}

sub work
{
	my ($self, $steps, %options) = @_;
	local $self->{standby_is_gone} = $options{standby_is_gone};
	my @operations = (
		(\&_fetch) x 24, (\&_begin_or_end) x 10, (\&_change_settings) x 3,
		(\&_alter) x 2, \&_maintain);
	for (1 .. $steps)
	{
		my @clients = grep { !$_->{stuck} } @{ $self->{clients} } or last;
		$self->_pick(@operations)->($self, $self->_pick(@clients));
	}
	return;
}

sub end_transactions
{
	my ($self) = @_;
	$self->_begin_or_end($_) for grep { $_->{open} } @{ $self->{clients} };
	return;
}

# Any flush makes all earlier WAL safe, so random work seldom ends with a value
# at risk. Here an open transaction logs a new batch, and another client commits
# a value from it: only the wait at commit can save that. With "varied", the second
# client fetches in any way, and may flush by itself. Call end_transactions first.
sub end_at_risk
{
	my ($self, %options) = @_;
	local $self->{standby_is_gone} = $options{standby_is_gone};
	local $self->{focus} = $self->_pick(@NAMES);
	my ($logger, $committer) = @{ $self->{clients} };
	my $promising = $self->_pick(qw(confirmed adaptive));
	if ($promising eq 'adaptive' && !$self->{unsafe})
	{
		$self->_use_settings($logger, $promising, 32);
		$self->_run($logger, heat($self->{focus}, 16));
	}
	$self->_begin_or_end($logger);
	# per_fetch leaves nothing logged ahead, so the fetch after it must log.
	for my $mode ('per_fetch', $options{varied} ? $self->_pick('prelog', ($promising) x 2) : $promising)
	{
		$self->_use_settings($logger, $mode, 32);
		$self->_run($logger, "DISCARD SEQUENCES; SELECT nextval('$self->{focus}')");
	}
	$self->_use_settings($committer, $promising, 32, 1);
	return $self->_fetch($committer) if $options{varied};
	return $self->_take_values($committer, $self->{focus}, "DISCARD SEQUENCES; SELECT nextval('$self->{focus}')", 1);
}

# After a recovery, every sequence must be at or beyond its furthest acknowledged value.
sub check
{
	my ($self, $node, $database, $event) = @_;
	my $query = join ' UNION ALL ',
	  map { "SELECT '$_', CASE WHEN is_called THEN abs(last_value) ELSE 0 END FROM $_" } @NAMES;
	for my $row (split /\n/, $node->safe_psql($database, $query))
	{
		my ($name, $reached) = split /\|/, $row;
		my $furthest = $self->{furthest}{$name} // 0;
		push @{ $self->{repeats} }, "after $event, $name is at $reached, but $furthest was acknowledged"
		  if $reached < $furthest;
	}
	return;
}

1;
