# The manual's commands. A block that opens with "```LANGUAGE NAME" is run by a
# test, word for word; t/install/manual.pl checks that none is forgotten.
package WalTune::Manual;

use strict;
use warnings FATAL => 'all';
use Carp;
use Exporter qw(import);
use File::Temp qw(tempdir);
use Test::More;
use WalTune::Shell qw(attempt read_text);

our @EXPORT_OK = qw(manual_block run_manual manual_table documented_patches);

# manual_block('PAGE#NAME')
sub manual_block
{
	my ($address) = @_;
	my ($page, $name) = split /#/, $address;
	read_text("docs/$page.md") =~ /^```\w+ \Q$name\E\n(.*?)^```$/ms
	  or croak "docs/$page.md has no block \"$name\"";
	return $1;
}

# run_manual('PAGE#NAME', VARIABLE => VALUE...): asserts that the block's commands
# succeed in a folder of their own, and returns their output.
sub run_manual
{
	my ($address, %variables) = @_;
	local @ENV{ keys %variables } = values %variables;
	my $folder = $variables{PWD} // tempdir(CLEANUP => 1);
	my ($succeeded, $output) = attempt('env', "--chdir=$folder", 'sh', '-ec', manual_block($address));
	ok($succeeded, "the commands of $address succeed") or diag $output;
	return $output;
}

# manual_table(PAGE, FIRST_HEADING): its rows, as arrays of cells.
sub manual_table
{
	my ($page, $heading) = @_;
	read_text("docs/$page.md") =~ /^\| \Q$heading\E \|.*\n\|-.*\n((?:\|.*\n)+)/m
	  or croak "docs/$page.md has no table \"$heading\"";
	return map { [ grep { $_ ne '' } split /\s*\|\s*/ ] } split /\n/, $1;
}

# Each setting that needs a patch, without its prefix, and the patch that install.md names for it.
sub documented_patches
{
	my %patches;
	for my $row (manual_table('install', 'Feature'))
	{
		my ($setting) = $row->[0] =~ /^`waltune\.((?!stat_)\w+)`$/ or next;
		my ($patch) = $row->[-1] =~ /(\d{4}-[a-z]+)/ or next;
		$patches{$setting} = $patch;
	}
	return %patches;
}

1;
