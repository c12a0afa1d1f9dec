# waltune.nextval and protected defaults need neither a patch nor preloading,
# and they survive a dump and an upgrade.
use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use WalTune::Connection;
use WalTune::Sequences;
use WalTune::Test;

my $node = start_node('main', allows_streaming => 1, conf => $QUIET_WAL);
my $standby = start_sync_standby($node, 'standby');

sub sql { my ($sql) = @_; return $node->safe_psql('postgres', $sql); }

like(
	($standby->psql('postgres', "SELECT waltune.protect_sequence(0)"))[2],
	qr/read-only transaction/,
	'a standby refuses to protect');
$standby->stop;

for my $preload ('pg_waltune', '')
{
	my $case = $preload ? 'preloaded' : 'not preloaded';
	$node->append_conf('postgresql.conf', "shared_preload_libraries = '$preload'");
	$node->restart;
	sql(q{
		SET synchronous_commit = local;
		DROP SCHEMA public CASCADE; CREATE SCHEMA public;
		CREATE SEQUENCE plain; CREATE SEQUENCE cached CACHE 32; CREATE SEQUENCE open;
		CREATE TABLE protected (id serial PRIMARY KEY);
		SELECT waltune.protect_sequence('protected_id_seq');
		INSERT INTO protected SELECT FROM generate_series(1, 3)});
	is(sql("SELECT active FROM waltune.status WHERE feature = 'nextval'"), 't', "$case: status");

	my ($connection, $observer) = map { WalTune::Connection->new($node) } 1 .. 2;
	for my $sequence (qw(plain cached))
	{
		$connection->run("BEGIN; SELECT nextval('$sequence'); ROLLBACK");
		is($connection->run_unless_waiting("SELECT nextval('$sequence')", $observer),
			2, "$case, $sequence: nextval does not wait for the standby");
		my $answer = $connection->run_unless_waiting(
			"BEGIN; SAVEPOINT a; SELECT waltune.nextval('$sequence'); ROLLBACK TO a; COMMIT", $observer);
		is($answer, undef, "$case, $sequence: waltune.nextval does");
		$observer->run('SELECT pg_cancel_backend(' . $connection->pid . ')');
		$connection->finish;
	}

	$connection->run("BEGIN; SELECT nextval('open')");
	sql("SET synchronous_commit = local; SELECT waltune.nextval('open')");
	crash($node, $connection, $observer);
	is( sql(
			"SET synchronous_commit = local; SELECT nextval('open'), nextval('protected_id_seq')"),
		'3|4',
		"$case: a crash neither repeats nor skips");
}
change_settings($node, synchronous_standby_names => '');

# A partition that copies the old default while protect_sequence waits for its parent.
sql('CREATE TABLE "Parent table" ("I D" serial) PARTITION BY RANGE ("I D")');
my $sequence = q{'"Parent table_I D_seq"'};
my ($creator, $protector, $observer) = map { WalTune::Connection->new($node) } 1 .. 3;
$observer->run("CREATE TEMP TABLE private (id bigint DEFAULT nextval($sequence))");
$creator->run('BEGIN; CREATE TABLE part PARTITION OF "Parent table" DEFAULT');
$protector->run_unless_waiting("SELECT waltune.protect_sequence($sequence)", $observer, 'relation');
$creator->run('COMMIT');
is($protector->finish, 2, 'a new partition is protected too, and no temporary table of another session');
$observer->run('DROP TABLE private');
$_->disconnect for $creator, $protector, $observer;

sub check_protected
{
	my ($server, $database, $event) = @_;
	my $result = $server->safe_psql(
		$database, qq{
		INSERT INTO part DEFAULT VALUES RETURNING *;
		SELECT log_cnt FROM "Parent table_I D_seq";
		SELECT waltune.unprotect_sequence($sequence)});
	is($result, "2\n0\n2", "defaults stay protected through $event");
	return;
}

sql('INSERT INTO "Parent table" DEFAULT VALUES; CREATE DATABASE restored');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$node->command_ok([ 'pg_dump', '--no-sync', '-Fc', '-f', $dump, 'postgres' ], 'pg_dump');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', $dump ], 'pg_restore');
check_protected($node, 'restored', 'a dump');

sql('DROP DATABASE restored');
$node->stop;
my $upgraded = init_node('upgraded');
my $bindir = $node->config_data('--bindir');
chdir $PostgreSQL::Test::Utils::tmp_check or die "chdir: $!";
command_ok(
	[
		'pg_upgrade', '--no-sync', '-b', $bindir, '-B', $bindir,
		'-d', $node->data_dir, '-D', $upgraded->data_dir,
		'-p', $node->port, '-P', $upgraded->port, '-s', $node->host
	],
	'pg_upgrade');
$upgraded->start;
check_protected($upgraded, 'postgres', 'an upgrade');

done_testing();
