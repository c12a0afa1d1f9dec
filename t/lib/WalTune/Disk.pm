# A file system on a loop-mounted image: a disk that can fill up or lose power.
#
#     my $disk = WalTune::Disk->new_or_skip_all(type => 'ext4', megabytes => 512);
#     $disk->take($node->data_dir);
#     $node->start;
#     ...
#     $disk->cut_power($node);
#     $node->start;
package WalTune::Disk;

use strict;
use warnings FATAL => 'all';
use Carp;
use File::Basename qw(basename);
use File::Find     qw(find);
use File::Path     qw(remove_tree);
use File::Temp     qw(tempdir);
use PostgreSQL::Test::Utils;
use Test::More;
use WalTune::Unprivileged ();

# Options: type (ext4, xfs or btrfs), megabytes, and mount_options.
# Returns the disk, or undef and why this machine cannot make it.
sub try_new
{
	my ($class, %options) = @_;
	my $folder = tempdir('disk_XXXX', DIR => $PostgreSQL::Test::Utils::tmp_check);
	my $type = $options{type} // 'ext4';
	my $self = bless {
		image => "$folder/image",
		path => "$folder/mount",
		options => join('', map { ",$_" } $options{mount_options} // ()),
	}, $class;

	mkdir $self->{path} or croak "$self->{path}: $!";
	system_or_bail('truncate', '--size', ($options{megabytes} // 512) . 'M', $self->{image});
	local $ENV{PATH} = "$ENV{PATH}:/usr/sbin:/sbin";
	return (undef, "mkfs.$type failed or is missing")
	  if system_log("mkfs.$type", '-q', $self->{image}) != 0;
	my $error = $self->_mount;
	return $error ? (undef, $error) : ($self, undef);
}

sub new_or_skip_all
{
	my ($class, %options) = @_;
	my ($disk, $reason) = $class->try_new(%options);
	plan skip_all => "no disk image: $reason" if !$disk;
	return $disk;
}

sub path { my ($self) = @_; return $self->{path}; }

sub _mount
{
	my ($self) = @_;
	return WalTune::Unprivileged::as_root('mount', @{$self}{qw(path image options)});
}

# Moves a stopped server's folder (its data directory, or pg_wal) durably onto
# the disk, and leaves a link in its place.
sub take
{
	my ($self, $folder) = @_;
	my $target = tempdir(basename($folder) . '_XXXX', DIR => $self->{path});
	system_or_bail('cp', '-a', "$folder/.", $target);
	system_or_bail('sync', '--file-system', $target);
	remove_tree($folder);
	symlink $target, $folder or croak "$folder: $!";
	return $target;
}

# Uses up the disk but for some megabytes. Returns the file that does so.
sub fill
{
	my ($self, $megabytes_left) = @_;
	my $ballast = "$self->{path}/ballast";
	my ($free) = run_command([ 'stat', '--file-system', '--format=%a %S', $self->{path} ]);
	my ($blocks, $block_size) = split ' ', $free;
	my $size = (-s $ballast || 0) + $blocks * $block_size - $megabytes_left * 2**20;
	# It may run out just before the end, having taken what there was.
	system_log('fallocate', '--length', $size, $ballast);
	return $ballast;
}

# Stops the nodes immediately and throws away all that was not yet on the image.
sub cut_power
{
	my ($self, @nodes) = @_;
	$_->stop('immediate', fail_ok => 1) for @nodes;

	# Otherwise background writeback could change the image while it is copied.
	my $error = WalTune::Unprivileged::as_root('shut_down', $self->{path});
	croak $error if $error;
	system_or_bail('cp', '--sparse=always', $self->{image}, "$self->{image}.copy");
	$self->unmount;
	rename "$self->{image}.copy", $self->{image} or croak "$self->{image}: $!";
	$error = $self->_mount;
	croak $error if $error;

	# A half-written pid file would stop the server for the wrong reason.
	find({ wanted => sub { unlink if /\/postmaster\.pid$/ }, no_chdir => 1 },
		grep { !/lost\+found$/ } glob "$self->{path}/*");
	return;
}

# Also happens by itself when the test ends.
sub unmount
{
	my ($self) = @_;
	my $error = WalTune::Unprivileged::as_root('unmount', $self->{path});
	croak $error if $error;
	return;
}

1;
