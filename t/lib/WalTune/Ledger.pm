# What the server has acknowledged, kept where no crash can touch it, and the
# comparison of a recovered server with that.
package WalTune::Ledger;

use strict;
use warnings FATAL => 'all';
use List::Util qw(max);
use Test::More;
use WalTune::Session;

sub new
{
	my ($class) = @_;
	return bless {
		unaudited_keys => [],
		audited => { last_key => 0, rows => 0 },
		versions => {},
		values => {},
		accounts => {},
		databases => {},
		problems => [],
		totals => { commits => 0, loads => 0, values => 0, reads => 0, cloned => 0, dropped => 0 },
	}, $class;
}

# An expression for a table's contents.
sub digest_of
{
	my ($table) = @_;
	return "(SELECT count(*) || ' ' || coalesce(sum(hashtext(id || payload)), 0) FROM $table)";
}

sub note_commit
{
	my ($self, $key) = @_;
	push @{ $self->{unaudited_keys} }, $key;
	$self->{totals}{commits}++;
	return;
}

sub note_load
{
	my ($self, $table, $version) = @_;
	$self->{versions}{$table} = $version;
	$self->{totals}{loads}++;
	return;
}

sub note_value
{
	my ($self, $sequence, $value) = @_;
	$self->note_problem("reissued: $sequence gave $value twice") if $self->{values}{$sequence}{$value}++;
	$self->{totals}{values}++;
	return;
}

sub accounts_query { return "SELECT sum(balance) || string_agg(' ' || id || ' ' || version, '') FROM accounts"; }

# Takes the result of accounts_query, once its transaction's end is acknowledged.
sub note_accounts
{
	my ($self, $accounts) = @_;
	my ($sum, @versions) = split ' ', $accounts;
	my %versions = @versions;
	$self->note_problem("torn: the accounts read as \"$accounts\"") if $sum != 0 || 2 * keys %versions != @versions;
	$self->{accounts}{$_} = max($versions{$_}, $self->{accounts}{$_} // 0) for keys %versions;
	$self->{totals}{reads}++;
	return;
}

# $state: cloned, dropped, or changing while a command is in flight.
sub note_database
{
	my ($self, $database, $state) = @_;
	$self->{databases}{$database} = $state;
	$self->{totals}{$state}++;
	return;
}

sub note_problem
{
	my ($self, $problem) = @_;
	push @{ $self->{problems} }, $problem;
	return;
}

sub summary
{
	my ($self) = @_;
	return sprintf '%d commits, %d table loads, %d sequence values, %d reads, %d clones and %d drops acknowledged',
	  @{ $self->{totals} }{qw(commits loads values reads cloned dropped)};
}

# Keys only grow, so rows that an earlier audit saw need only be counted.
sub _audit_commits
{
	my ($self, $client) = @_;
	my $audited = $self->{audited};
	my $old_rows = $client->value("SELECT count(*) FROM commits WHERE key <= $audited->{last_key}");
	$self->note_problem("lost: $old_rows rows remain of $audited->{rows} older or rolled-back ones")
	  if $old_rows != $audited->{rows};

	my %present = map { $_->[0] => 1 } $client->rows("SELECT key FROM commits WHERE key > $audited->{last_key}");
	my @lost = grep { !$present{$_} } splice @{ $self->{unaudited_keys} };
	$self->note_problem('lost: ' . @lost . " commits, the first with key $lost[0]") if @lost;
	$self->{audited} = { last_key => max($audited->{last_key}, keys %present), rows => $old_rows + keys %present };
	return;
}

# Stock can leave a sequence behind its table. That is mended, so that a later
# round under the promise is not blamed for it.
sub _audit_ids
{
	my ($self, $client, $table, $promise) = @_;
	my $highest = $client->value("SELECT coalesce(max(id), 0) FROM $table");
	return if $client->value("SELECT nextval('${table}_id_seq')") > $highest;
	if ($promise)
	{
		$self->note_problem("reissued: the next id of $table is in use");
		return;
	}
	note "without the promise, the next id of $table was in use";
	$client->rows("SELECT setval('${table}_id_seq', $highest)");
	return;
}

sub _audit_loads
{
	my ($self, $client, $promise) = @_;
	for my $load ($client->rows('SELECT name, version, digest FROM loads'))
	{
		my ($table, $version, $digest) = @$load;
		my $acknowledged = $self->{versions}{$table} // 0;
		$self->note_problem("lost: $table is at version $version, not $acknowledged") if $version < $acknowledged;
		$self->{versions}{$table} = $version;

		my $found = $client->value('SELECT ' . digest_of($table));
		$self->note_problem("lost: $table holds \"$found\", not \"$digest\"") if $found ne $digest;
		$self->_audit_ids($client, $table, $promise);
	}
	return;
}

sub _audit_values
{
	my ($self, $client) = @_;
	for my $sequence (sort keys %{ $self->{values} })
	{
		my $highest = max keys %{ $self->{values}{$sequence} };
		my $next = $client->value("SELECT nextval('$sequence')");
		$self->note_problem("reissued: $sequence gives $next after $highest") if $next <= $highest;
		$self->{values}{$sequence} = { $highest => 1 };
	}
	return;
}

sub _audit_accounts
{
	my ($self, $client) = @_;
	my $read = $self->{accounts};
	$self->{accounts} = {};
	$self->note_accounts($client->value(accounts_query()));
	for my $id (grep { $read->{$_} > $self->{accounts}{$_} } sort keys %$read)
	{
		$self->note_problem("lost: account $id was read at version $read->{$id}, and is at $self->{accounts}{$id}");
	}
	return;
}

sub _audit_databases
{
	my ($self, $node, $client) = @_;
	return if !%{ $self->{databases} };
	my $contents = 'SELECT ' . digest_of('seeded');
	my $seed = $node->safe_psql('seed', $contents);
	# An interrupted drop leaves a database that is marked as invalid.
	my %is_valid = map { @$_ } $client->rows('SELECT datname, (datconnlimit <> -2)::int FROM pg_database');
	for my $name (sort keys %{ $self->{databases} })
	{
		my $state = $self->{databases}{$name};
		$self->note_problem("lost: the drop of database $name") if $state eq 'dropped' && exists $is_valid{$name};
		$self->note_problem("lost: database $name") if $state eq 'cloned' && !$is_valid{$name};
		$self->note_problem("lost: rows of database $name") if $is_valid{$name} && $node->safe_psql($name, $contents) ne $seed;
	}
	return;
}

# Call with no load running. Returns what has gone wrong since the last audit,
# a line each. $promise: whether every default id came under the sequence promise.
sub audit
{
	my ($self, $node, $promise) = @_;
	my $client = WalTune::Session->new($node);
	eval {
		$self->_audit_values($client);
		$client->rows("COMMIT PREPARED '$_->[0]'") for $client->rows('SELECT gid FROM pg_prepared_xacts');
		$self->_audit_commits($client);
		$self->_audit_loads($client, $promise);
		$self->_audit_accounts($client);
		$self->_audit_databases($node, $client);
		1;
	} or $self->note_problem("lost: $@");
	return join "\n", splice @{ $self->{problems} };
}

1;
