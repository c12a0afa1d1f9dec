# Commands and files, for tests that do without PostgreSQL's test modules.
package WalTune::Shell;

use strict;
use warnings FATAL => 'all';
use Carp;
use Exporter qw(import);
use IPC::Run ();

our @EXPORT_OK = qw(attempt output_of read_text write_text);

# Returns whether the command succeeded, and all that it printed.
sub attempt
{
	my @command = @_;
	my $succeeded = IPC::Run::run(\@command, '<', \undef, '>&', \my $output);
	return ($succeeded, $output);
}

# The standard output of a command that must succeed.
sub output_of
{
	my @command = @_;
	my ($output, $errors);
	IPC::Run::run(\@command, '<', \undef, '>', \$output, '2>', \$errors)
	  or croak "@command failed: $errors";
	chomp $output;
	return $output;
}

sub read_text
{
	my ($path) = @_;
	open my $file, '<', $path or croak "$path: $!";
	local $/ = undef;
	return scalar <$file>;
}

sub write_text
{
	my ($path, $text) = @_;
	open my $file, '>', $path or croak "$path: $!";
	print {$file} $text;
	close $file or croak "$path: $!";
	return;
}

1;
