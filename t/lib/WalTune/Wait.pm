# Polling for what no single query can tell.
package WalTune::Wait;

use strict;
use warnings FATAL => 'all';
use Carp;
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Time::HiRes qw(time sleep);

our @EXPORT_OK = qw(timeout poll_until);

# The seconds after which anything counts as hung.
sub timeout { return $PostgreSQL::Test::Utils::timeout_default; }

# Returns the function's first true result, or dies with the complaint.
sub poll_until
{
	my ($complaint, $attempt) = @_;
	my $deadline = time + timeout();
	while (time < $deadline)
	{
		my $result = $attempt->();
		return $result if $result;
		sleep 0.005;
	}
	croak $complaint;
}

1;
