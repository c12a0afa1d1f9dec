# patches/15 is in step with patches/18. "make test-all" runs this, and not
# "make test", so that a change can be worked out on 18 before it is ported.
use strict;
use warnings FATAL => 'all';
use Test::More;
use WalTune::Shell qw(output_of read_text);

plan skip_all => 'this is a test of the series for 15' if $ENV{PG_MAJOR} != 15;

my %ported = reverse read_text('patches/15/PORTED') =~ /^(\w+) (\S+)$/mg;
for my $path (glob 'patches/18/*.patch')
{
	my ($patch) = $path =~ m{/(\d{4}-[a-z]+)-};
	my ($id) = split / /, output_of('sh', '-c', 'git patch-id --stable <"$0"', $path);
	is(delete $ported{$patch}, $id, "$patch is ported")
	  or diag "Port the change to patches/15, then write \"$id $patch\" in patches/15/PORTED.";
}
is_deeply(\%ported, {}, 'nothing is ported that 18 no longer has');

done_testing();
