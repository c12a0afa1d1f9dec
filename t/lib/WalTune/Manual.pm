# The manual's commands. A block that opens with "```LANGUAGE NAME" is run by a
# test, word for word; t/install/manual.pl checks that none is forgotten.
package WalTune::Manual;

use strict;
use warnings FATAL => 'all';
use Carp;
use Exporter qw(import);
use WalTune::Shell qw(read_text);

our @EXPORT_OK = qw(manual_block manual_table);

# manual_block('PAGE#NAME')
sub manual_block
{
	my ($address) = @_;
	my ($page, $name) = split /#/, $address;
	read_text("docs/$page.md") =~ /^```\w+ \Q$name\E\n(.*?)^```$/ms
	  or croak "docs/$page.md has no block \"$name\"";
	return $1;
}

# manual_table(PAGE, FIRST_HEADING): its rows, as arrays of cells.
sub manual_table
{
	my ($page, $heading) = @_;
	read_text("docs/$page.md") =~ /^\| \Q$heading\E \|.*\n\|-.*\n((?:\|.*\n)+)/m
	  or croak "docs/$page.md has no table \"$heading\"";
	return map { [ grep { $_ ne '' } split /\s*\|\s*/ ] } split /\n/, $1;
}

1;
