# Each patch applies with only those that the manual says it needs.
use strict;
use warnings FATAL => 'all';
use File::Temp qw(tempdir);
use List::Util qw(uniq);
use Test::More;
use WalTune::Manual qw(manual_table);
use WalTune::Shell qw(attempt output_of);

my $major = $ENV{PG_MAJOR};
local $ENV{GIT_DIR} = "build/source/pg$major.git";
local $ENV{GIT_INDEX_FILE} = tempdir(CLEANUP => 1) . '/index';

my %file = map { m{/(\d{4})-} => $_ } glob "patches/$major/*.patch";
my %needs;
for my $row (manual_table('patches', 'Patch'))
{
	my ($patch, $purpose, $needs) = @$row;
	next if $purpose =~ /Only for (\d+)/ && $1 != $major;
	$needs{ substr $patch, 0, 4 } = [ grep { $file{$_} } $needs =~ /\d{4}/g ];
}
is_deeply([ sort keys %needs ], [ sort keys %file ], "the manual lists the patches for $major");

sub with_needs
{
	my ($number) = @_;
	return $number, map { with_needs($_) } @{ $needs{$number} };
}

sub applies
{
	my ($title, @numbers) = @_;
	output_of(qw(git read-tree upstream));
	my ($applied, $errors) = attempt(qw(git apply --cached), @file{ sort { $a <=> $b } uniq @numbers });
	return ok($applied, $title) || diag $errors;
}

for my $number (sort keys %file)
{
	my @all = with_needs($number);
	applies("$number applies with what it needs", @all);
	is(scalar(uniq map { int($_ / 100) } @all), 1, 'which is of its own part');
}
applies('the whole series applies', keys %file);

done_testing();
