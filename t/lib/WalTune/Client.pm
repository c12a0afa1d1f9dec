# A connection that speaks the wire protocol itself, so that one test process
# can keep many queries in flight and knows exactly which were acknowledged.
#
# A reply is a hash of rows, and of sqlstate and message if the query failed.
# "lost" is set if the connection ended before the server had finished.
package WalTune::Client;

use strict;
use warnings FATAL => 'all';
use Carp;
use IO::Select;
use IO::Socket::UNIX;
use Time::HiRes qw(time sleep);
use WalTune::Wait qw(timeout poll_until);

my $PROTOCOL_3 = 3 << 16;

# Waits until the node accepts connections. Options are those of the start-up
# packet, such as user and database.
sub new
{
	my ($class, $node, %options) = @_;
	my %startup = (user => scalar getpwuid $>, database => 'postgres', %options);
	my $deadline = time + timeout();
	my $problem = 'no socket';
	while (time < $deadline)
	{
		if (my $socket = IO::Socket::UNIX->new(Peer => $node->host . '/.s.PGSQL.' . $node->port))
		{
			my $self = bless { socket => $socket, input => '' }, $class;
			$self->_send('', pack('N(Z*)*', $PROTOCOL_3, %startup, ''));
			my $reply = $self->await_reply;
			return $self if !$reply->{lost};
			$problem = $reply->{message} // 'connection closed';
		}
		sleep 0.01;
	}
	croak $node->name . " accepts no connection: $problem";
}

sub handle { my ($self) = @_; return $self->{socket}; }
sub pid { my ($self) = @_; return $self->{pid}; }
sub in_failed_transaction { my ($self) = @_; return $self->{status} eq 'E'; }

sub _send
{
	my ($self, $type, $body) = @_;
	$self->{reply} = { rows => [] };
	# The next read reports a connection that is gone.
	local $SIG{PIPE} = 'IGNORE';
	$self->{socket}->print($type, pack('N', 4 + length $body), $body);
	return;
}

sub send_query
{
	my ($self, $sql) = @_;
	$self->_send('Q', "$sql\0");
	return $self;
}

sub _columns
{
	my ($body) = @_;
	my @columns;
	for (1 .. unpack 'n', substr $body, 0, 2, '')
	{
		my $length = unpack 'l>', substr $body, 0, 4, '';
		push @columns, $length < 0 ? undef : substr $body, 0, $length, '';
	}
	return \@columns;
}

# Reads once. Returns the reply if that completed it.
sub receive
{
	my ($self) = @_;
	my $reply = $self->{reply};
	return { %$reply, lost => 1 }
	  if !sysread $self->{socket}, $self->{input}, 65536, length $self->{input};
	while (length $self->{input} >= 5)
	{
		my ($type, $length) = unpack 'aN', $self->{input};
		last if length $self->{input} <= $length;
		my $body = substr substr($self->{input}, 0, $length + 1, ''), 5;
		push @{ $reply->{rows} }, _columns($body) if $type eq 'D';
		$self->{pid} = unpack 'N', $body if $type eq 'K';
		if ($type eq 'E')
		{
			my %fields = map { unpack 'aa*' } split /\0/, $body;
			@{$reply}{qw(sqlstate message)} = @fields{qw(C M)};
		}
		if ($type eq 'Z')
		{
			$self->{status} = $body;
			return $reply;
		}
	}
	return;
}

# The reply, if it comes within that many seconds.
sub poll_reply
{
	my ($self, $seconds) = @_;
	while (IO::Select->new($self->{socket})->can_read($seconds))
	{
		my $reply = $self->receive;
		return $reply if $reply;
	}
	return;
}

sub await_reply
{
	my ($self) = @_;
	return $self->poll_reply(timeout()) // croak 'the server hangs';
}

sub try_query
{
	my ($self, $sql) = @_;
	return $self->send_query($sql)->await_reply;
}

# Whether the query in flight is acknowledged.
sub succeeds
{
	my ($self) = @_;
	my $reply = $self->await_reply;
	return !$reply->{lost} && !$reply->{sqlstate};
}

# The rows of a query that must succeed.
sub rows
{
	my ($self, $sql) = @_;
	my $reply = $self->try_query($sql);
	croak "$sql: " . ($reply->{message} // 'connection lost') if $reply->{lost} || $reply->{sqlstate};
	return @{ $reply->{rows} };
}

sub value
{
	my ($self, $sql) = @_;
	my ($row) = $self->rows($sql);
	return $row->[0];
}

# Polls until the query returns true.
sub await
{
	my ($self, $sql) = @_;
	poll_until("never true: $sql", sub { ($self->value($sql) // 'f') eq 't' });
	return;
}

# Polls until the other client waits on an event that is ILIKE this. Returns that client.
sub await_event
{
	my ($self, $other, $event) = @_;
	$self->await("SELECT wait_event ILIKE '$event' FROM pg_stat_activity WHERE pid = $other->{pid}");
	return $other;
}

1;
