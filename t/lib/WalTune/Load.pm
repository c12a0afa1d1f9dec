# A mixed load whose clients keep a ledger of what was acknowledged.
#
#     my $load = WalTune::Load->new($node);
#     $load->start($node);
#     $load->run_a_while;
#     crash_under_load($node, $load);
#     $node->start;
#     is($load->audit($node), '', 'nothing is lost');
package WalTune::Load;

use strict;
use warnings FATAL => 'all';
use Carp;
use List::Util qw(uniq);
use Test::More;
use Time::HiRes qw(time sleep);
use WalTune::Ledger;
use WalTune::Operations qw(pick);
use WalTune::Session qw(answered);
use WalTune::Wait qw(timeout);

# Mixes that dwell on one mechanism.
my %THEMES = (
	contended => [ ('transfer') x 6, qw(read read read_and_roll_back listen) ],
	storage => [ qw(reload_empty reload_empty append clone_database clone_database drop_database) ]);

# Creates the tables. Options: the number of clients, and databases to clone and drop some too.
sub new
{
	my ($class, $node, %options) = @_;
	my @tables = map { "load_$_" } 1 .. $options{clients} // 8;
	my $self = bless { tables => \@tables, ledger => WalTune::Ledger->new, last_number => 0, sessions => {} }, $class;
	if ($self->{databases} = $options{databases})
	{
		$node->safe_psql('postgres', 'CREATE DATABASE seed TEMPLATE postgres');
		$node->safe_psql('seed', 'CREATE TABLE seeded AS SELECT id, md5(id::text) AS payload FROM generate_series(1, 5000) id');
	}
	$node->safe_psql('postgres', 'CREATE EXTENSION amcheck;' . WalTune::Operations::schema(@tables));
	$self->keep_promise(
		$node->safe_psql('postgres', "SELECT count(*) FROM waltune.status WHERE feature = 'sequence_logging' AND active"));
	return $self;
}

# Says whether the server that the load next runs on keeps the sequence promise.
sub keep_promise
{
	my ($self, $promise) = @_;
	$self->{promise} = $promise;
	$self->{operations} = {
		WalTune::Operations::for_any_server(),
		WalTune::Operations::contended(),
		WalTune::Operations::unprotected(),
		$self->{databases} ? WalTune::Operations::on_databases() : (),
		$promise ? WalTune::Operations::under_sequence_promise() : ()
	};
	return;
}

sub operations
{
	my ($self) = @_;
	return grep { !/unprotected/ } sort keys %{ $self->{operations} };
}

# The operations that only use sequences.
sub fetches
{
	my ($self) = @_;
	return grep { /fetch/ } $self->operations;
}

# A mix of everything hides faults, because each commit flushes for the others
# and each checkpoint syncs their files. So each start draws its own few.
sub _draw_mix
{
	my ($self) = @_;
	return $self->fetches if $self->{promise} && rand() < 0.2;
	return @{ $THEMES{contended} } if rand() < 0.2;
	my $share = 0.1 + rand 0.6;
	my @mix = map { ($_) x (/commit|fetch/ ? 1 + rand 10 : 1) } grep { rand() < $share } $self->operations;
	return @mix, pick(qw(commit reload));
}

# Connects. Options: mix (names of operations) or theme, opening (those that each client
# begins with), and tolerate (a pattern for the expected "SQLSTATE: message";
# any other error is a problem for the audit).
sub start
{
	my ($self, $node, %options) = @_;
	my @mix = @{ $options{mix} // $THEMES{ $options{theme} // '' } // [ $self->_draw_mix ] };
	$self->{is_slow} = grep { /database/ } @mix;
	my @quick = grep { /commit|fetch/ } @mix;
	$self->{tolerate} = $options{tolerate};
	$self->{errors} = 0;
	note 'mix: ', join ' ', uniq @mix;
	my @sessions;
	for my $table (@{ $self->{tables} })
	{
		push @sessions, {
			client => WalTune::Session->new($node),
			table => $table,
			# Otherwise every client would nearly always be in a slow operation.
			mix => @quick && @sessions % 4 ? \@quick : \@mix,
			opening => [ @{ $options{opening} // [] } ],
			steps => [],
		};
	}
	$self->{sessions} = { map { $_->{client} => $_ } @sessions };
	$self->_send_next($_) for @sessions;
	return;
}

sub _send_next
{
	my ($self, $session) = @_;
	my $steps = $session->{steps};
	if (!@$steps)
	{
		return delete $self->{sessions}{ $session->{client} } if $self->{stopping};
		my $name = shift @{ $session->{opening} } // pick(@{ $session->{mix} });
		@$steps = $self->{operations}{$name}->($session->{table}, ++$self->{last_number});
	}
	# One message, so that the server skips the statements after an error.
	$session->{client}->send_query($steps->[0][0] =~ s/;/\\;/gr);
	return;
}

sub _take_reply
{
	my ($self, $session, $reply) = @_;
	$self->{ledger}->note_commit($1) while $reply->{output} =~ s/^Asynchronous notification .* payload "(\d+)".*\n?//m;
	return delete $self->{sessions}{ $session->{client} } if $reply->{lost};

	my ($sql, $note) = @{ shift @{ $session->{steps} } };
	if (my $sqlstate = $reply->{sqlstate})
	{
		$self->{errors}++;
		my $error = "$sqlstate: $reply->{message}";
		$self->{ledger}->note_problem("error $error, in: $sql") if !$self->{tolerate} || $error !~ $self->{tolerate};
		@{ $session->{steps} } = ['ROLLBACK'];
	}
	elsif ($note)
	{
		$note->($self->{ledger}, $reply->{output} =~ s/\s+\z//r);
	}
	return $self->_send_next($session);
}

sub is_connected { my ($self) = @_; return scalar keys %{ $self->{sessions} }; }

sub is_past_opening
{
	my ($self) = @_;
	return !grep { @{ $_->{opening} } } values %{ $self->{sessions} };
}

# How many queries have failed since the start.
sub errors { my ($self) = @_; return $self->{errors}; }

# Ends early if every connection is lost. Given a rate, sends at most that many
# queries a second.
sub run_for
{
	my ($self, $seconds, $rate) = @_;
	my $deadline = time + $seconds;
	while ($self->is_connected && time < $deadline)
	{
		my @ready = answered($deadline - time, map { $_->{client} } values %{ $self->{sessions} });
		$self->_take_reply($self->{sessions}{$_}, $_->await_reply) for @ready;
		sleep @ready / $rate if $rate;
	}
	return;
}

# Runs until the function returns true.
sub run_until
{
	my ($self, $is_done) = @_;
	my $deadline = time + timeout();
	while (!$is_done->())
	{
		croak 'the load has lost its connections' if !$self->is_connected;
		croak 'the server hangs' if time > $deadline;
		$self->run_for(0.02);
	}
	return;
}

# Runs for a random time, but on a busy machine long enough to have done something.
sub run_a_while
{
	my ($self) = @_;
	my $enough = $self->{last_number} + ($self->{is_slow} ? 10 + rand 20 : 50 + rand 400);
	$self->run_for(rand 0.3);
	return $self->run_until(sub { $self->{last_number} > $enough });
}

sub run_until_disconnected
{
	my ($self) = @_;
	return $self->run_until(sub { !$self->is_connected });
}

# Lets each client finish its operation, and disconnects.
sub stop
{
	my ($self) = @_;
	local $self->{stopping} = 1;
	return $self->run_until_disconnected;
}

# Waits for the node to accept connections. Returns what is wrong with it, or ''.
sub audit
{
	my ($self, $node) = @_;
	return $self->{ledger}->audit($node, $self->{promise});
}

sub summary { my ($self) = @_; return $self->{ledger}->summary; }

1;
