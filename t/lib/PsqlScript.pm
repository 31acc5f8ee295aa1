# Runs psql scripts that sample across a call of "sleep", with the test in
# charge of what happens meanwhile, and of how long that takes.
package PsqlScript;

use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use Exporter 'import';
use IPC::Run;
use POSIX 'mkfifo';
use PostgreSQL::Test::Utils;
use Time::HiRes 'time';

our @EXPORT = qw(psql_sampling);

my $timeout = $PostgreSQL::Test::Utils::timeout_default;
my $bin = abs_path(PostgreSQL::Test::Utils::tempdir);

# Our "sleep" lasts until we write a line to this pipe, or exit.
mkfifo("$bin/wake", 0600) or die "could not make a pipe: $!";
open my $wake, '+<', "$bin/wake" or die "could not open the pipe: $!";
append_to_file("$bin/sleep",
	qq{#!/bin/sh\nexec <'$bin/wake'\necho "asleep for \$1" >&2\nread line\n});
chmod(0755, "$bin/sleep") or die "could not change the mode: $!";

# psql_sampling(NODE, SCRIPT, SUB, OPTION...): call SUB, with the seconds asked
# for, in place of each sleep.  Returns a hash of the "status", "output" and
# "error", the seconds that were "slept" and taken "in_all", and each column
# that was printed, with its first value.
sub psql_sampling
{
	my ($node, $script, $meanwhile, @options) = @_;
	my @command = (
		$node->installed_command('psql'), '-XAqtx', '--set=ON_ERROR_STOP=1',
		'--dbname' => $node->connstr('postgres'), @options);
	my %run = (output => '', error => '', slept => 0);
	my $start = time;
	local $ENV{PATH} = "$bin:$ENV{PATH}";

	unlink "$bin/input";
	append_to_file("$bin/input", $script);
	my $harness = IPC::Run::start(\@command, '<', "$bin/input", '>', \$run{output},
		'2>', \$run{error}, IPC::Run::timeout($timeout));

	while ($harness->pumpable)
	{
		$harness->pump;
		next unless $run{error} =~ s/^asleep for (.*)\n//m;

		my ($seconds, $asleep) = ($1, time);
		$meanwhile->($seconds);
		$run{slept} += time - $asleep;
		syswrite $wake, "\n" or die "could not write to the pipe: $!";
	}
	$harness->finish;
	$run{$1} //= $2 while $run{output} =~ /^([\w.]+)\|(.*)$/gm;
	return { %run, status => $harness->full_result(0), in_all => time - $start };
}

1;
