# Each patch for 15 is the patch for 18 with the differences in patches/15/port, and nothing else.
use strict;
use warnings FATAL => 'all';
use File::Basename qw(basename);
use File::Temp qw(tempdir);
use Test::More;
use WalTune::Shell qw(attempt output_of write_text);

my $scratch = tempdir(CLEANUP => 1) . '/patch';

sub outline { my ($path) = @_; return output_of(qw(sed -f scripts/outline.sed), $path); }

sub follows_from
{
	my ($name, $source) = @_;
	my $differences = 'patches/15/port/' . substr($name, 0, 4) . '.diff';
	write_text($scratch, "$source\n");
	return 0 if -e $differences && !(attempt(qw(patch --silent --force), $scratch, $differences))[0];
	return outline($scratch) eq outline("patches/15/$name");
}

my @names = map { basename($_) } split /\n/, output_of(qw(grep -L), '^Needs-version: 18', glob 'patches/18/0[0-4]*.patch');
is_deeply([ grep { !/^0300/ } map { basename($_) } glob 'patches/15/*.patch' ], \@names, '15 has the same patches');
ok(follows_from($_, outline("patches/18/$_")), "$_ is ported") or diag 'Run "make series-port".' for @names;

my ($queue) = grep { /Queue-the-processes/ } @names;
ok(!follows_from($queue, outline("patches/18/$queue") =~ s/record <= flushed/record < flushed/r), 'a change to 18 alone is noticed');

done_testing();
