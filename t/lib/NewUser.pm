# Helpers for the tests in t/release/; scripts/test-release sets them up.
package NewUser;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use File::Spec;
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(shell shell_ok fresh_clone own_server start_preloading pg_upgrade);

plan skip_all => 'run this with "make test-release"' unless $ENV{SOURCE_URL};

# shell(DIRECTORY, SCRIPT, NAME => VALUE, ...): run a script without the
# settings of the test harness.  Returns whether it succeeded, and its output.
sub shell
{
	my ($directory, $script, %variables) = @_;
	my $output;
	local %ENV = (
		PATH => '/usr/local/bin:/usr/bin:/bin',
		HOME => $directory,
		CLOCKSWEEP_CACHE => $ENV{USER_CACHE},
		%variables);

	my $ok = IPC::Run::run(
		[ 'bash', '-e', '-o', 'pipefail', '-c', "cd; $script" ],
		'<', \undef, '>&', \$output);
	note "\$ $script\n$output";
	return ($ok, $output);
}

# The same as a test.  Returns the output.
sub shell_ok
{
	my ($name, @arguments) = @_;
	my ($ok, $output) = shell(@arguments);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	ok($ok, $name) or diag $output;
	return $output;
}

sub new_directory
{
	return File::Spec->rel2abs(PostgreSQL::Test::Utils::tempdir);
}

# Clone the project to a path with a space in it.
sub fresh_clone
{
	my $clone = new_directory() . '/my clone';

	system_or_bail('git', 'clone', '--quiet', $ENV{SOURCE_URL}, $clone);
	return $clone;
}

# own_server([PREFIX]): the prefix of a writable copy of a server, by default
# the patched 18, without the extension.
sub own_server
{
	my ($original) = @_;
	my $prefix = new_directory() . '/pgsql';

	$original //= (run_command([ 'pg_config', '--bindir' ]))[0] . '/..';
	system_or_bail('rsync', '-a', '--exclude=clocksweep_batch*', "$original/",
		$prefix);
	return $prefix;
}

# start_preloading(NAME, PREFIX[, BUFFERS]): a running cluster of that server,
# which preloads the library.  The tests' template is of another server.
sub start_preloading
{
	my ($name, $prefix, $buffers) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name, install_path => $prefix);

	$node->init(force_initdb => 1, extra => ['--data-checksums']);
	$node->append_conf('postgresql.conf',
		"shared_preload_libraries = 'clocksweep_batch'\nshared_buffers = " . ($buffers // 20011));
	$node->start;
	return $node;
}

# Run pg_upgrade from a running cluster to one that is not.  Returns an empty
# string if that worked, and otherwise the logs of the restore.
sub pg_upgrade
{
	my ($old, $new, @options) = @_;

	# pg_upgrade writes to the current directory.
	$old->stop;
	my $ok = run_log(
		[
			'env', '--chdir' => $new->basedir,
			'pg_upgrade', '--no-sync', @options,
			'--old-bindir' => $old->config_data('--bindir'),
			'--old-datadir' => $old->data_dir,
			'--old-port' => $old->port,
			'--new-bindir' => $new->config_data('--bindir'),
			'--new-datadir' => $new->data_dir,
			'--new-port' => $new->port,
			'--socketdir' => $new->host
		]);
	$old->start;

	my @logs = glob $new->data_dir . '/pg_upgrade_output.d/*/log/pg_upgrade_dump_*.log';
	return $ok ? '' : join '', "pg_upgrade failed\n", map { slurp_file($_) } @logs;
}

1;
