# A psql that stays open, and that can tell a commit which waits for a standby
# from one that is only slow. Unlike WalTune::Client, it sends the statements of
# a string one by one, so that each is a transaction of its own.
package WalTune::Connection;

use strict;
use warnings FATAL => 'all';
use Carp;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Time::HiRes qw(usleep);

my $END_MARK = 'end of answer';

sub new
{
	my ($class, $node, $database) = @_;
	my $self = bless { node => $node, input => '', output => '', errors => '' }, $class;
	$self->{timer} = IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default);
	$self->{psql} = IPC::Run::start(
		[
			$node->installed_command('psql'), '-XAtq', '-v', 'ON_ERROR_STOP=1',
			'-d', $node->connstr($database // 'postgres'), '-f', '-'
		],
		\$self->{input},
		\$self->{output},
		\$self->{errors},
		$self->{timer});
	$self->{pid} = $self->run('SELECT pg_backend_pid()');
	return $self;
}

sub pid { my ($self) = @_; return $self->{pid}; }

# Notices and warnings so far.
sub messages { my ($self) = @_; return $self->{errors}; }

sub start
{
	my ($self, $sql) = @_;
	$self->{sql} = $sql;
	$self->{output} = '';
	$self->{input} .= "$sql;\n\\echo $END_MARK\n";
	$self->{timer}->start;
	$self->{psql}->pump_nb while length $self->{input};
	return;
}

sub _has_answered
{
	my ($self) = @_;
	return 1 if $self->{output} =~ /$END_MARK\n/;
	croak "$self->{sql}: $self->{errors}" if !$self->{psql}->pumpable;
	return 0;
}

# What the statements printed.
sub finish
{
	my ($self) = @_;
	$self->{psql}->pump until $self->_has_answered;
	return $self->{output} =~ s/\n?$END_MARK\n//r;
}

sub run
{
	my ($self, $sql) = @_;
	$self->start($sql);
	return $self->finish;
}

# As run, but returns undef as soon as another connection, the observer, sees a
# wait for a standby or for the given event.
sub run_unless_waiting
{
	my ($self, $sql, $observer, $event) = @_;
	$event //= 'SyncRep';
	$self->start($sql);
	until ($self->_has_answered)
	{
		return
		  if $observer->run("SELECT wait_event FROM pg_stat_get_activity($self->{pid})") eq $event;
		usleep(1000);
		$self->{psql}->pump_nb;
	}
	return $self->finish;
}

# Works even if the server is gone.
sub disconnect
{
	my ($self) = @_;
	$self->{psql}->kill_kill;
	return;
}

1;
