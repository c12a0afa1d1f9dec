# The build command, on a miniature source tree with PostgreSQL's make targets.
use strict;
use warnings FATAL => 'all';
use Bench;
use File::Path qw(make_path);
use Test::More;

sub shell
{
	my ($command) = @_;
	system($command) == 0 or BAIL_OUT("$command failed");
	return;
}

sub patch_text
{
	my ($from, $to) = @_;
	return "Subject: [PATCH] $to\n\n--- a/src/word\n+++ b/src/word\n\@\@ -1 +1 \@\@\n-$from\n+$to\n";
}

@ENV{qw(GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM)} = ('/dev/null') x 2;
make_path('source/src');
chmod 0755, write_file('source/configure', "#!/bin/sh\necho \"\$*\" >flags\n");
write_file('source/src/word', "one\n");
write_file('source/Makefile', <<'MAKE');
world-bin:
	@! grep broken src/word
install-world-bin:
	install -D -t $(DESTDIR)/usr/local/pgsql src/word flags
MAKE
shell('tar czf source.tar.gz source && cd source && git init -q && git add . && '
	  . 'git -c user.name=test -c user.email=test@example.invalid commit -qm one && git tag old');

write_file('v1-0000-cover-letter.patch', "Hello\n");
write_file('v1-0001.patch', "\xEF\xBB\xBF" . patch_text('one', 'two') =~ s/\n/\r\n/gr);
write_file('v1-0002 $(x).patch', patch_text('two', 'three'));
shell('gzip v1-0002*');
my @series = glob 'v1-*';

for my $source ([qw(source --ref old)], ['source.tar.gz'])
{
	my $out = "arms of $source->[0]";
	succeeds("a series builds from $source->[0]", qw(build --source), @$source, '--patch', @series, '--configure-option=CFLAGS=-O3 -g', '--out', $out);
	is(read_file("$out/base/word") . read_file("$out/patched/word"), "one\nthree\n", 'only one arm is patched');
	like(read_file("$out/base/flags"), qr/CFLAGS=-O3 -g/, 'options reach configure');
	is(read_file("$out/patched/flags"), read_file("$out/base/flags"), 'the flags are identical');
	fails_with('the arms are not overwritten', qr/already in use/, qw(build --source source --patch), @series, '--out', $out);
}
is(read_file('source/src/word'), "one\n", 'the checkout is untouched');

my @build = qw(build --out arms --source source --patch v1-0001.patch);
write_file('stale.patch', patch_text('zero', 'four'));
fails_with('a stale patch is named with its hunk', qr/"stale.patch" does not apply.*src\/word.*-zero\n.*\+four/s, @build, 'stale.patch');
fails_with('an unknown ref', qr/no branch, tag or commit "new"/, @build, qw(--ref new));
write_file('broken.patch', patch_text('two', 'broken'));
fails_with('a failed build shows its log', qr/building patched failed.*broken.*build.log/s, @build, 'broken.patch');
write_file('source/src/word', "edited\n");
fails_with('uncommitted changes are not dropped silently', qr/uncommitted changes/, @build);
succeeds('the folder of a failed build can be used', @build, qw(--ref HEAD));
leaves_nothing('building');
done_testing();
