# PostgreSQL's background psql, with what it lacks for tests of commits: a query
# can be left in flight, and its outcome collected even if the server dies.
#
# A reply is a hash of psql's output, and of sqlstate and message if a statement
# failed. "lost" is set if the connection ended before the last one had finished.
package WalTune::Session;

use strict;
use warnings FATAL => 'all';
use parent 'PostgreSQL::Test::BackgroundPsql';
use Carp;
use Exporter qw(import);
use IO::Select;
use List::Util qw(max);
use Time::HiRes qw(time);
use WalTune::Wait qw(timeout poll_until);

our @EXPORT_OK = qw(answered);

my $END_MARK = 'end of reply';

# Waits until the node accepts connections. Takes libpq's keywords, such as dbname and user.
sub new
{
	my ($class, $node, %keywords) = @_;
	my $target = join ' ', $node->connstr('postgres'), map { "$_='$keywords{$_}'" } keys %keywords;
	my @options = (on_error_stop => 0, wait => 0, extra_params => [ '--set=VERBOSITY=verbose', "--dbname=$target" ]);
	return poll_until(
		$node->name . ' accepts no connection',
		sub {
			my $self = bless $node->background_psql('postgres', @options), $class;
			($self->{pid}) = $self->try_query('SELECT pg_backend_pid()')->{output} =~ /^(\d+)\z/;
			return $self->{pid} && $self;
		});
}

sub pid { my ($self) = @_; return $self->{pid}; }

# The notices, warnings and errors of the last query.
sub messages { my ($self) = @_; return $self->{stderr}; }

# psql exits when it loses its connection, and writing to it then raises an error.
sub _pump
{
	my ($self) = @_;
	local $SIG{PIPE} = 'IGNORE';
	$self->{timeout}->start;
	$self->{lost} ||= !eval { $self->{run}->pump_nb; $self->_pipes };
	return;
}

sub _pipes
{
	my ($self) = @_;
	return map { $_->{FD} // () } grep { $_->{TYPE} eq '>' } @{ $self->{run}{PIPES} };
}

sub _is_complete
{
	my ($self) = @_;
	return $self->{stdout} =~ /$END_MARK \w*\n\z/ && $self->{stderr} =~ /$END_MARK\n\z/;
}

# As always in psql, each statement is sent by itself unless it ends in "\;".
sub send_query
{
	my ($self, $sql) = @_;
	@{$self}{qw(sql stdout stderr)} = ($sql, '', '');
	$self->{stdin} = "\\set LAST_ERROR_SQLSTATE 00000\n$sql\n;\n\\echo $END_MARK :LAST_ERROR_SQLSTATE\n\\warn $END_MARK\n";
	$self->_pump while length $self->{stdin} && !$self->{lost};
	return $self;
}

# Waits at most that many seconds for a reply, and returns the sessions that have one.
sub answered
{
	my ($seconds, @sessions) = @_;
	my $deadline = time + $seconds;
	my @answered;
	until (@answered = grep { $_->{lost} || $_->_is_complete } @sessions)
	{
		my %readable = map { $_ => 1 } IO::Select->new(map { $_->_pipes } @sessions)->can_read(max(0, $deadline - time));
		last if !%readable && time >= $deadline;
		$_->_pump for grep { grep { $readable{$_} } $_->_pipes } @sessions;
	}
	return @answered;
}

# The reply, if it comes within that many seconds.
sub poll_reply
{
	my ($self, $seconds) = @_;
	croak 'no query is in flight' if !defined $self->{sql};
	return if !answered($seconds, $self);
	my %reply = (sql => delete $self->{sql}, output => $self->{stdout});
	# psql may outlive a broken connection, whose error has no SQLSTATE.
	$reply{lost} = $reply{output} !~ s/\n?$END_MARK \w{5}\n\z//;
	$reply{lost} ||= $self->{stderr} =~ /^psql:\S+ (?:FATAL|PANIC): /m;
	@reply{qw(sqlstate message)} = $self->{stderr} =~ /^psql:\S+ (?:ERROR|FATAL|PANIC):  (\w{5}): (.*)/m;
	return \%reply;
}

sub await_reply { my ($self) = @_; return $self->poll_reply(timeout()) // croak 'the server hangs'; }
sub try_query { my ($self, $sql) = @_; return $self->send_query($sql)->await_reply; }

# Whether the query in flight is acknowledged.
sub succeeds
{
	my ($self) = @_;
	my $reply = $self->await_reply;
	return !$reply->{lost} && !$reply->{sqlstate};
}

# The output of the query in flight, which must succeed.
sub finish
{
	my ($self) = @_;
	my $reply = $self->await_reply;
	croak "$reply->{sql}: " . ($reply->{message} // 'connection lost') if $reply->{lost} || $reply->{sqlstate};
	return $reply->{output};
}

sub run { my ($self, $sql) = @_; return $self->send_query($sql)->finish; }
sub rows { my ($self, $sql) = @_; return map { [ split /\|/, $_, -1 ] } split /\n/, $self->run($sql); }
sub value { my ($self, $sql) = @_; return scalar($self->run($sql) =~ s/[|\n].*//sr); }

# As run, but returns undef as soon as the observer, another session, sees a
# wait for a standby or for the given event.
sub run_unless_waiting
{
	my ($self, $sql, $observer, $event) = @_;
	my $is_waiting = "SELECT wait_event = '" . ($event // 'SyncRep') . "' FROM pg_stat_get_activity($self->{pid})";
	$self->send_query($sql);
	poll_until("neither ends nor waits: $sql", sub { answered(0.001, $self) || $observer->run($is_waiting) eq 't' });
	return answered(0, $self) ? $self->finish : undef;
}

# Polls until the query returns true.
sub await
{
	my ($self, $sql) = @_;
	return poll_until("never true: $sql", sub { $self->run($sql) eq 't' });
}

# Polls until the other session waits on an event that is ILIKE this, which may
# begin with a type and a colon. Returns that session.
sub await_event
{
	my ($self, $other, $event) = @_;
	$event = "%:$event" if $event !~ /:/;
	$self->await("SELECT wait_event_type || ':' || wait_event ILIKE '$event' FROM pg_stat_activity WHERE pid = $other->{pid}");
	return $other;
}

# An idle psql would not notice that its server has crashed.
sub await_loss
{
	my ($self) = @_;
	return poll_until('the connection is never lost', sub { $self->try_query('SELECT')->{lost} });
}

# Unlike quit, works with a query in flight or the server gone.
sub disconnect
{
	my ($self) = @_;
	local ($?, $@, $!);    ## no critic (RequireInitializationForLocalVars)
	my $psql = delete $self->{run} or return;
	$self->{stdin} = '';
	$self->{timeout}->start;
	return eval { $psql->signal('KILL'); $psql->finish };
}

sub DESTROY { my ($self) = @_; return ${^GLOBAL_PHASE} eq 'DESTRUCT' || $self->disconnect; }

1;
