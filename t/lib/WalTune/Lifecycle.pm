# An application's database with protected sequences, to carry through a dump, an
# upgrade or a removal.
package WalTune::Lifecycle;

use strict;
use warnings FATAL => 'all';
use Exporter qw(import);

our @EXPORT_OK = qw(create_application defaults_of insert_everywhere);

sub create_application
{
	my ($node, $version) = @_;
	$node->safe_psql('postgres', 'CREATE DATABASE app');
	$node->safe_psql('app', 'CREATE EXTENSION pg_waltune' . ($version ? " VERSION '$version'" : ''));
	$node->safe_psql(
		'app', q{
		CREATE TABLE invoice (id serial PRIMARY KEY);
		CREATE TABLE unprotected (id serial PRIMARY KEY);
		CREATE TABLE event (id bigserial) PARTITION BY RANGE (id);
		CREATE TABLE event_early PARTITION OF event FOR VALUES FROM (1) TO (1000);
		CREATE SCHEMA "Front Desk";
		CREATE SEQUENCE "Front Desk"."ticket's number";
		CREATE DOMAIN ticket AS text DEFAULT 'T' || nextval('"Front Desk"."ticket''s number"');
		CREATE TABLE visit (id ticket PRIMARY KEY);
		SELECT waltune.protect_sequence(oid) FROM pg_class
		WHERE relkind = 'S' AND relname <> 'unprotected_id_seq'});
	insert_everywhere($node, 'app') for 1 .. 3;
	return;
}

# One line for each default.
sub defaults_of
{
	my ($node, $database) = @_;
	return $node->safe_psql(
		$database, q{
		SELECT adrelid::regclass::text, pg_get_expr(adbin, adrelid) FROM pg_attrdef
		UNION SELECT typname, pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE typname = 'ticket'
		ORDER BY 1});
}

# Returns the new rows' ids.
sub insert_everywhere
{
	my ($node, $database) = @_;
	my $inserts = join '', map { "INSERT INTO $_ DEFAULT VALUES RETURNING id;" } qw(invoice unprotected event visit);
	return $node->safe_psql($database, $inserts) =~ tr/\n/ /r;
}

1;
