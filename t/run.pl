# pg_waltune_run, as its users meet it.
use strict;
use warnings FATAL => 'all';
use IPC::Cmd qw(can_run);
use IPC::Run ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use WalTune::Test;
use WalTune::Wait qw(poll_until timeout);

my $RUN = can_run('pg_waltune_run') // die 'pg_waltune_run is not installed';
my $NOTICE_ON_15 = qr/This server lacks the patches for: waltune.early_release .*\n/;
my $temporary = PostgreSQL::Test::Utils::tempdir_short();

# launch([VARIABLE=VALUE...], ARGUMENT...): with no other variable than those and TMPDIR.
sub launch
{
	my ($variables, @arguments) = @_;
	my $run = { input => '', output => '' };
	$run->{harness} = IPC::Run::start([ 'env', '-i', "TMPDIR=$temporary", @$variables, $RUN, @arguments ],
		'<', \$run->{input}, '>&', \$run->{output}, IPC::Run::timeout(timeout()));
	return $run;
}

# Its exit status, then its output.
sub outcome
{
	my ($run) = @_;
	$run->{harness}->finish;
	return ($run->{harness}->full_result(0) >> 8) . " $run->{output}" =~ s/$NOTICE_ON_15//r;
}

sub first_line
{
	my ($run) = @_;
	$run->{harness}->pump until $run->{output} =~ s/\A(?>$NOTICE_ON_15?)(.*)\n//;
	return $1;
}

sub leftovers { return join ' ', glob "$temporary/*"; }
sub is_alive { my ($pid) = @_; return -e "/proc/$pid/cwd"; }

my %bad_usage = (
	'no command is given' => ['--'],
	'no option "--sett"' => [qw(--sett a=b -- true)],
	'takes NAME=VALUE, not "work_mem"' => [qw(--set work_mem -- true)],
	'takes NAME=VALUE, not ""' => ['--set'],
	'"unix_socket_directories" cannot be set' => [qw(--set=unix_socket_directories=/ true)]);
like(outcome(launch([], @{ $bad_usage{$_} })), qr/^125 error: .*\Q$_\E/, "refused: $_") for sort keys %bad_usage;
like(outcome(launch([], '--help')), qr/^0 .*--set NAME=VALUE/s, 'it has help');
like(outcome(launch([], '--version')), qr/^0 pg_waltune_run \d+\.\d+\.\d+$/, 'and a version');

if (!has_every_patch(start_node('main')))
{
	like(outcome(launch([], 'true')), qr/^125 .*without the patch/s, 'a server without the patches says so');
	is(leftovers(), '', 'and nothing is left');
	done_testing();
	exit;
}

subtest 'two at once, one in a bare environment and one in a hostile one' => sub {
	my @hostile = qw(LANG=xx_XX PGHOSTADDR=none PGSERVICE=absent PGPORT=none PGUSER=other BIN=mine SANDBOX=mine);
	my @settings = map { ('--set', $_) } 'Shared_Preload_Libraries=pg_stat_statements', 'wal_level=logical',
	  "app.text=it's a \\ #\nline", "search_path='a, b'", 'port=6543';
	my @runs = (launch([], 'sh'), launch(\@hostile, @settings, '--', 'sh'));
	my $ask = sub {
		my ($run, $command) = @_;
		$run->{input} .= "echo \"\$($command)\"\n";
		return first_line($run);
	};
	my $show = sub {
		my ($run, @names) = @_;
		return $ask->($run, 'psql -Atc "SELECT ' . join(', ', map { "to_json(current_setting('$_'))" } @names) . '" | tr -d \" | tr \\\\134 /');
	};
	for my $run (@runs)
	{
		is($ask->($run, q{psql -Atc "SELECT user, length('é'), upper('é')"}), 'postgres|1|É', 'a role postgres and UTF8');
		is($ask->($run, q{env -i $(command -v psql) -Atc "SELECT user, current_database()" "$DATABASE_URL"}),
			'postgres|disposable', 'the URL suffices');
		is($ask->($run, 'stat --format=%a $PGHOST/..'), 700, 'no other user can reach the socket');
	}
	is($show->($runs[0], qw(waltune.fast_drop wal_level fsync listen_addresses)), 'on|minimal|off|', 'our switches, and no TCP');
	is( $show->($runs[1], qw(shared_preload_libraries wal_level max_wal_senders app.text search_path)),
		"pg_waltune,pg_stat_statements|logical|10|it's a // #/nline|a, b",
		"the user's settings arrive as they were given");
	is($ask->($runs[1], 'echo $BIN $SANDBOX $LANG ${LC_ALL-unset}'), 'mine mine xx_XX unset', 'and so do their variables');

	my @postmasters = map { $ask->($_, 'head -n 1 $PGDATA/postmaster.pid') } @runs;
	is(scalar(grep { is_alive($_) } @postmasters), 2, 'each has a server');
	($runs[0]{input}, $runs[1]{input}) = ("exit 0\n", "exit 7\n");
	is_deeply([ map { outcome($_) } @runs ], [ '0 ', '7 ' ], 'the exit status is passed on, and nothing is printed');
	is(leftovers() . join(' ', grep { is_alive($_) } @postmasters), '', 'nothing is left');
};

subtest 'TCP takes the password' => sub {
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my $psql = 'psql --host=127.0.0.1 --no-password -Atc "SELECT 1"';
	like(outcome(launch([], '--set=listen_addresses=127.0.0.1', "--set=port=$port", 'sh', '-c', "$psql; unset PGPASSWORD; $psql")),
		qr/^2 1\n.*no password supplied/, 'which only the command has');
};

subtest 'signals' => sub {
	my $listener = '$| = 1; $SIG{$_} = sub { print "@_\n"; exit 9 if $_[0] eq "TERM" } for @ARGV; print "ready\n"; sleep 1 while 1';
	my @signals = qw(INT HUP QUIT USR1);
	my $run = launch([], 'perl', '-e', $listener, @signals, 'TERM');
	first_line($run);
	for my $signal (@signals)
	{
		$run->{harness}->signal($signal);
		is(first_line($run), $signal, "$signal reaches the command");
	}
	$run->{harness}->signal('TERM');
	is(outcome($run) . leftovers(), "9 TERM\n", 'which ends in its own way');

	$run = launch([], 'sh', '-c', 'echo ready; exec sleep 600');
	first_line($run);
	$run->{harness}->signal('INT');
	is(outcome($run) . leftovers(), '130 ', 'a command without a handler is interrupted');

	$run = launch([], 'sh', '-c', 'head -n 1 $PGDATA/postmaster.pid; read line');
	my $postmaster = first_line($run);
	$run->{harness}->signal('KILL');
	$run->{harness}->finish;
	ok(poll_until('the cluster outlives SIGKILL', sub { !leftovers() && !is_alive($postmaster) }), 'even SIGKILL leaves nothing');
};

for my $setting (qw(work_mem=plenty shared_preload_libraries=absent waltune.fast_drop=perhaps waltune.fast_dorp=on))
{
	my ($name) = split /=/, $setting;
	like(outcome(launch([], '--set', $setting, 'true')), qr/\A125 .*^error: .*settings: \Q$name\E$/ms, "$setting is reported by name");
}
like(outcome(launch([], 'absent')), qr/^127 .*absent: not found/, 'so is a missing command');
is(leftovers(), '', 'and no failure leaves anything');

done_testing();
