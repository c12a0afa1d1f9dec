# Every command in the pages on installing and operating is run by some test,
# and every link leads somewhere.
use strict;
use warnings FATAL => 'all';
use File::Basename qw(dirname);
use List::Util qw(any);
use Test::More;
use WalTune::Shell qw(read_text);

my $tests = join '', map { read_text($_) } glob 't/*.pl t/install/*.pl scripts/*.sh';

for my $page (qw(install patches running-suites test-cluster monitoring upgrading limitations))
{
	my $text = read_text("docs/$page.md");
	my @openings = $text =~ /^```(.*?)\n.*?^```$/msg;
	my @names = map { /^\w+ (\S+)$/ ? $1 : "(unnamed $_)" } grep { $_ ne 'text' } @openings;
	ok(@names, "$page has commands");
	is_deeply([ grep { $tests !~ /\Q$page#$_\E(?![\w-])/ } @names ], [], 'and a test runs each');
}

sub leads_somewhere
{
	my ($page, $link) = @_;
	my ($path, $anchor) = split /#/, $link;
	my $target = $path eq '' ? $page : dirname($page) . "/$path";
	return 0 if !-e $target;
	return !$anchor || any { lc(s/[^\w -]//gr) =~ tr/ /-/r eq $anchor } read_text($target) =~ /^#+ (.*)/mg;
}

for my $page ('README.md', glob 'docs/*.md')
{
	my @links = read_text($page) =~ /\]\(([^):]+)\)/g;
	is_deeply([ grep { !leads_somewhere($page, $_) } @links ], [], "the links of $page lead somewhere");
}

done_testing();
