# Clusters with pg_waltune, for TAP tests.
package WalTune::Test;

use strict;
use warnings FATAL => 'all';
use Carp;
use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(init_node start_node start_sync_standby is_available
  skip_all_unless_available has_injection_points change_settings);

# init_node(NAME, conf => TEXT, options of Cluster's init...)
# A stopped cluster that preloads the library. As in core's tests, fsync is off
# and wal_level is minimal unless allows_streaming is given.
sub init_node
{
	my ($name, %options) = @_;
	my $conf = delete $options{conf} // '';
	my $node = PostgreSQL::Test::Cluster->new($name);
	$node->init(%options);
	$node->append_conf('postgresql.conf', "shared_preload_libraries = 'pg_waltune'\n$conf");
	return $node;
}

# As init_node, but running and with the extension created in "postgres".
sub start_node
{
	my @arguments = @_;
	my $node = init_node(@arguments);
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION pg_waltune');
	return $node;
}

# A running standby that the primary's commits wait for.
sub start_sync_standby
{
	my ($primary, $name) = @_;
	$primary->backup($name);
	my $standby = PostgreSQL::Test::Cluster->new($name);
	$standby->init_from_backup($primary, $name, has_streaming => 1);
	$standby->start;
	change_settings($primary, synchronous_standby_names => '*');
	$primary->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'")
	  or croak "$name did not become synchronous";
	return $standby;
}

# ALTER SYSTEM and a reload; returns once new connections have the values.
sub change_settings
{
	my ($node, %settings) = @_;
	my $before = $node->safe_psql('postgres',
		join('', map { "ALTER SYSTEM SET $_ = '$settings{$_}';" } sort keys %settings)
		  . 'SELECT pg_conf_load_time()');
	$node->reload;
	$node->poll_query_until('postgres', "SELECT pg_conf_load_time() > '$before'")
	  or croak 'the server did not reload';
	return;
}

sub is_available
{
	my ($node, $feature) = @_;
	my $available = $node->safe_psql('postgres',
		"SELECT available FROM waltune.status WHERE feature = '$feature'");
	croak "waltune.status has no feature \"$feature\"" if $available eq '';
	return $available eq 't';
}

# For a test of a patched server. Call it before the first assertion.
sub skip_all_unless_available
{
	my ($node, @features) = @_;
	for my $feature (@features)
	{
		plan skip_all => "this server lacks the patch for $feature"
		  if !is_available($node, $feature);
	}
	return;
}

sub has_injection_points { return check_pg_config('#define USE_INJECTION_POINTS 1'); }

1;
