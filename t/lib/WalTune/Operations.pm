# The transactions of the mixed load, and the tables that they work on.
#
# An operation is given its client's own table and a number that is never used
# again. It returns steps: SQL, and what to note in the ledger once acknowledged.
package WalTune::Operations;

use strict;
use warnings FATAL => 'all';
use Exporter qw(import);
use WalTune::Ledger;

our @EXPORT_OK = qw(pick);

sub pick { my @choices = @_; return $choices[ rand @choices ]; }

my @ACCOUNTS = (1 .. 3);

sub _sequence { return pick(qw(plain cached)); }

sub _create_table
{
	my ($table) = @_;
	return "CREATE TABLE $table (id bigserial PRIMARY KEY, payload text)";
}

sub schema
{
	my @tables = @_;
	return join ';', 'CREATE SEQUENCE plain', 'CREATE SEQUENCE cached CACHE 5',
	  'CREATE TABLE commits (key bigint PRIMARY KEY, payload text)',
	  'ALTER TABLE commits ALTER payload SET STORAGE EXTERNAL',
	  'CREATE TABLE accounts (id int PRIMARY KEY, balance bigint DEFAULT 0, version bigint DEFAULT 0)',
	  (map { "INSERT INTO accounts VALUES ($_)" } @ACCOUNTS),
	  'CREATE TABLE loads (name text PRIMARY KEY, version bigint, digest text)',
	  map { (_create_table($_), "INSERT INTO loads VALUES ('$_', 0, '0 0')") } @tables;
}

# Now and then, one that spans several WAL pages.
sub _insert
{
	my ($key) = @_;
	return "INSERT INTO commits VALUES ($key, repeat('x', " . (rand() < 0.03 ? 20_000 : int rand 100) . '))';
}

sub _commit_step
{
	my ($sql, $key) = @_;
	return [ $sql, sub { my ($ledger) = @_; $ledger->note_commit($key); } ];
}

# From no page to about 3 MB, which is past the stock wal_skip_threshold.
sub _fill
{
	my ($table, $number) = @_;
	my $rows = int(exp rand log 3000) - 1;
	return "INSERT INTO $table (payload) SELECT rpad('$number', 1000, 'x') FROM generate_series(1, $rows)";
}

sub _load_step
{
	my ($table, $version, @statements) = @_;
	my $digest = WalTune::Ledger::digest_of($table);
	return [
		join(';',
			'BEGIN', @statements,
			"UPDATE loads SET version = $version, digest = $digest WHERE name = '$table'", 'COMMIT'),
		sub { my ($ledger) = @_; $ledger->note_load($table, $version); }
	];
}

# The SQL has a %s for the sequence, and returns one of its values.
sub _value_step
{
	my ($format) = @_;
	my $sequence = _sequence();
	return [
		sprintf($format, $sequence),
		sub { my ($ledger, $value) = @_; $ledger->note_value($sequence, $value); }
	];
}

# Those that hold on any server.
sub for_any_server
{
	return (
		commit => sub { my (undef, $key) = @_; _commit_step(_insert($key), $key) },
		two_phase_commit => sub {
			my (undef, $key) = @_;
			(   _commit_step('BEGIN;' . _insert($key) . "; PREPARE TRANSACTION '$key'", $key),
				["COMMIT PREPARED '$key'"]);
		},
		asynchronous_commit => sub {
			my (undef, $key) = @_;
			[ 'BEGIN; SET LOCAL synchronous_commit = off;' . _insert($key) . '; COMMIT' ];
		},
		rollback => sub { my (undef, $key) = @_; [ 'BEGIN;' . _insert(-$key) . '; ROLLBACK' ] },
		abandoned_fetch => sub { [ "BEGIN; SELECT nextval('" . _sequence() . "'); ROLLBACK" ] },
		reload => sub { my @at = @_; _load_step(@at, "TRUNCATE $at[0]", _fill(@at)) },
		recreate => sub { my @at = @_; _load_step(@at, "DROP TABLE $at[0]", _create_table($at[0]), _fill(@at)) },
		reload_twice => sub { my @at = @_; _load_step(@at, ("TRUNCATE $at[0]", _fill(@at)) x 2) },
		reload_around_savepoint => sub {
			my @at = @_;
			my @reload = ("TRUNCATE $at[0]", _fill(@at));
			_load_step(@at, @reload, 'SAVEPOINT s', @reload, 'ROLLBACK TO s');
		},
		reload_empty => sub {
			my @at = @_;
			my $truncate = "TRUNCATE $at[0]" . pick('', ' RESTART IDENTITY');
			(_load_step(@at, $truncate), _load_step(@at, $truncate), _load_step(@at, $truncate, _fill(@at)));
		},
		abandoned_reload => sub { my @at = @_; [ "BEGIN; TRUNCATE $at[0];" . _fill(@at) . '; ROLLBACK' ] },
		append => sub { my @at = @_; _load_step(@at, "INSERT INTO $at[0] (payload) VALUES ('$at[1]')") },
		shrink => sub {
			my @at = @_;
			(_load_step(@at, "DELETE FROM $at[0] WHERE ctid >= '(3,0)'"), ["VACUUM $at[0]"]);
		},
		rewrite => sub {
			my ($table) = @_;
			[ pick("VACUUM FULL $table", "REINDEX TABLE $table", "ALTER SEQUENCE ${table}_id_seq CACHE 1") ];
		},
		checkpoint => sub { [ pick('CHECKPOINT', 'SELECT pg_switch_wal()') ] });
}

# Rows are taken in order, so that transfers do not deadlock. Listeners hear the key.
sub _transfer
{
	my ($key) = @_;
	my $idle = pick(@ACCOUNTS);
	my ($from, $to) = grep { $_ != $idle } @ACCOUNTS;
	my $change = 'version = version + 1, balance = balance';
	return join ';',
	  pick("UPDATE accounts SET $change - $key WHERE id = $from",
		"SAVEPOINT s; UPDATE accounts SET $change - $key WHERE id = $from; RELEASE s",
		"SELECT FROM accounts WHERE id = $from FOR UPDATE; UPDATE accounts SET $change - $key WHERE id = $from"),
	  pick("UPDATE accounts SET $change + $key WHERE id = $to",
		"INSERT INTO accounts VALUES ($to) ON CONFLICT (id) DO UPDATE SET " . $change =~ s/= /= accounts./gr . " + $key"),
	  _insert($key), rand() < 0.3 ? "NOTIFY commits, '$key'" : ();
}

sub _read_step
{
	my ($before, $after) = @_;
	return [
		join(';', 'BEGIN', $before // (), WalTune::Ledger::accounts_query(), $after // 'COMMIT'),
		sub { my ($ledger, $accounts) = @_; $ledger->note_accounts($accounts); }
	];
}

# Transfers among a few rows, and every way to learn of them.
sub contended
{
	my $take = sub { 'UPDATE accounts SET version = version WHERE id = ' . pick(@ACCOUNTS) };
	return (
		transfer => sub { my (undef, $key) = @_; _commit_step('BEGIN;' . _transfer($key) . '; COMMIT', $key) },
		read => sub { _read_step() },
		read_and_roll_back => sub { _read_step($take->(), 'ROLLBACK') },
		listen => sub { ['LISTEN commits'] });
}

# For controls: it releases its rows before its flush, and protects no reader.
sub unprotected
{
	return (unprotected_transfer =>
		  sub { my (undef, $key) = @_; [ 'BEGIN; SET LOCAL synchronous_commit = off;' . _transfer($key) . '; COMMIT' ] });
}

sub _database_step
{
	my ($sql, $database, $state) = @_;
	return [ $sql, sub { my ($ledger) = @_; $ledger->note_database($database, $state); } ];
}

# Those that need the database "seed". A client's clone is named after its table.
sub on_databases
{
	my $drop = sub {
		my ($name) = @_;
		(_database_step('SELECT', $name, 'changing'), _database_step("DROP DATABASE IF EXISTS $name", $name, 'dropped'));
	};
	return (
		drop_database => $drop,
		clone_database => sub {
			my ($name) = @_;
			my $create = "CREATE DATABASE $name TEMPLATE seed " . pick('', '', 'STRATEGY FILE_COPY');
			($drop->($name), _database_step('SELECT', $name, 'changing'), _database_step($create, $name, 'cloned'));
		});
}

# Those that rely on waltune.sequence_logging being per_fetch or confirmed.
sub under_sequence_promise
{
	my $prelog = 'BEGIN; SET LOCAL waltune.sequence_logging = prelog';
	return (
		fetch => sub { _value_step("SELECT nextval('%s')") },
		fetch_in_savepoint => sub { _value_step("BEGIN; SAVEPOINT s; SELECT nextval('%s'); ROLLBACK TO s; COMMIT") },
		fetch_by_function => sub { _value_step("$prelog; SELECT waltune.nextval('%s'); COMMIT") },
		fetch_as_stock => sub { [ "$prelog; SELECT nextval('" . _sequence() . "'); COMMIT" ] });
}

1;
