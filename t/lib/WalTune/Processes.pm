# A server seen from outside, for when it may be dying: its processes and its log.
package WalTune::Processes;

use strict;
use warnings FATAL => 'all';
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use WalTune::Wait qw(poll_until);

our @EXPORT = qw(postmaster_pid server_processes await_exit log_lines await_log);

sub postmaster_pid
{
	my ($node) = @_;
	return (split /\n/, slurp_file($node->data_dir . '/postmaster.pid'))[0];
}

# The postmaster, then its children.
sub server_processes
{
	my ($node) = @_;
	my $postmaster = postmaster_pid($node);
	return $postmaster, grep { _status($_, 'PPid') eq $postmaster } map { m{(\d+)$} } glob '/proc/[0-9]*';
}

sub _status
{
	my ($pid, $field) = @_;
	my $status = eval { slurp_file("/proc/$pid/status") } // '';
	return $status =~ /^$field:\s*(\S+)/m ? $1 : '';
}

# Waits for these processes of the node to end, so that it can be started again.
sub await_exit
{
	my ($node, @pids) = @_;
	for my $pid (@pids)
	{
		poll_until("process $pid does not exit", sub { _status($pid, 'State') =~ /^Z?$/ });
	}
	# A postmaster that nobody has reaped yet would still seem to hold its locks.
	unlink $node->data_dir . '/postmaster.pid', $node->host . '/.s.PGSQL.' . $node->port . '.lock';
	$node->stop('immediate', fail_ok => 1);
	return;
}

# The lines of the node's log that match.
sub log_lines
{
	my ($node, $pattern, $offset) = @_;
	return join '', grep { /$pattern/ } split /^/, slurp_file($node->logfile, $offset);
}

sub await_log
{
	my ($node, $pattern, $offset) = @_;
	return poll_until("the log never says $pattern", sub { log_lines($node, $pattern, $offset) });
}

1;
