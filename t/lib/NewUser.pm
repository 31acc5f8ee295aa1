# Helpers for the tests in t/release/; scripts/test-release sets them up.
package NewUser;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use File::Spec;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(shell shell_ok fresh_clone own_server);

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

1;
