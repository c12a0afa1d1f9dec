# Every command in the pages on installing and operating is run by some test.
use strict;
use warnings FATAL => 'all';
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
	is_deeply([ grep { !-e "docs/$_" } $text =~ /\]\(([^)#:]+)[)#]/g ], [], 'its links lead somewhere');
}

done_testing();
