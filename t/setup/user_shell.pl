# The throw-away cluster of "make psql" and "make demo" starts whatever the
# user has exported, and goes away however the script ends.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use IPC::Run;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;
use Time::HiRes 'usleep';

need_patched_server();

# The scripts, but with the server under test in place of a new build.
my $dir = abs_path(PostgreSQL::Test::Utils::tempdir);
system_or_bail('cp', '-r', 'scripts', $dir);
unlink "$dir/scripts/server";
append_to_file("$dir/scripts/server", "#!/bin/sh\ncommand -v pg_config\n");
chmod(0755, "$dir/scripts/server") or die "could not change the mode: $!";

# Only the size of the tables is changed, to save time.
append_to_file("$dir/small", "pgbench() { command pgbench \"\$@\" --scale=1; }\n");

my %exported = (
	PGSSLMODE => 'require',
	PGGSSENCMODE => 'require',
	PGCHANNELBINDING => 'require',
	PGREQUIREAUTH => 'scram-sha-256',
	PGREQUIREPEER => 'somebody',
	PGTARGETSESSIONATTRS => 'standby',
	PGOPTIONS => '-c default_transaction_read_only=on',
	PGSERVICE => 'none',
	PGTZ => 'Nowhere',
	CDPATH => '.',
	LC_ALL => 'xx_XX.UTF-8',
	POSIXLY_CORRECT => 1,
	TMPDIR => '/nonexistent');

# Start scripts/psql as a shell starts a job.  Returns its harness, process
# group, cluster directory and postmaster.
sub start_prompt
{
	my ($in, $out, $error) = (
		"SELECT pg_read_file('postmaster.pid') FROM clocksweep_batch_status;\n\\echo done\n",
		'', '');
	local %ENV = (%ENV, %exported, BASH_ENV => "$dir/small");
	local $SIG{INT} = 'DEFAULT';
	my $harness = IPC::Run::start(
		[ 'scripts/psql', '-XAt', '--set=ON_ERROR_STOP=1' ],
		\$in, \$out, \$error,
		init => sub { chdir $dir and setpgrp or die $! },
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));

	$harness->pump while $harness->pumpable && $out !~ /^done$/m;
	my ($postmaster, $cluster) = $out =~ m{^(\d+)\n(/tmp/clocksweep\.\w+)/data$}m
	  or die "no prompt: $error";
	return ($harness, $harness->{KIDS}[0]{PID}, $cluster, $postmaster);
}

# Whether a process runs; an orphan can stay a zombie in a container.
sub runs
{
	my ($pid) = @_;

	return (eval { slurp_file("/proc/$pid/stat") } // '') =~ /\) [^Z]/;
}

sub eventually
{
	my ($condition) = @_;

	for (1 .. 100 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return 1 if $condition->();
		usleep(10_000);
	}
	return 0;
}

my ($harness, $job, $cluster, $postmaster) = start_prompt();
ok($harness->finish, 'the prompt works despite ' . join ', ', sort keys %exported);
ok(!-e $cluster, 'its cluster is gone when it returns');

# A stopped postmaster holds up the cleaning, so that Ctrl-C meets it.
($harness, $job, $cluster, $postmaster) = start_prompt();
kill 'STOP', $postmaster;
kill 'TERM', -$job;
ok( eventually(
		sub { slurp_file("/proc/$postmaster/status") =~ /^ShdPnd:\s*0*[1-9a-f]/m }),
	'an interrupted script tells its server to stop');
kill 'INT', -$job;
kill 'CONT', $postmaster;
$harness->finish;
ok(!-e $cluster, 'a Ctrl-C meanwhile leaves no files');

($harness, $job, $cluster, $postmaster) = start_prompt();
kill 'KILL', -$job;
$harness->finish;
ok(eventually(sub { !-e $cluster && !runs($postmaster) }),
	'nor does SIGKILL leave files or a server');

{
	local $SIG{INT} = 'DEFAULT';
	command_like(
		[ 'bash', '-c', '. scripts/lib/common.sh; on_exit "kill -INT $$; echo cleaned"' ],
		qr/^cleaned$/, 'other scripts finish cleaning too');
}

command_checks_all(
	[
		'bash', '-c', q{
. scripts/lib/common.sh
exec 8>"$0" 9>"$0"
flock 8
take_lock 9 'the thing' 2>&1 8>&- | { read -r message; echo "$message"; flock --unlock 8; }},
		"$dir/lock"
	],
	0, [qr/^==> Waiting for another run that is using the thing$/], [],
	'a wait for a lock says what for');

# Builds are too slow to try here, so look at what they would be given.
{
	local @ENV{qw(CFLAGS PROFILE SCRIPTS DOCS LD_LIBRARY_PATH GIT_DIR)} = ('leaked') x 6;
	local @ENV{qw(PG_TARBALL PGTAP_TARBALL)} = ('kept') x 2;
	my ($environment) = run_command([ 'bash', '-c', '. scripts/lib/common.sh; env' ]);

	is( join(' ', sort $environment =~ /^(\w+)=(?:leaked|kept)$/gm),
		'PGTAP_TARBALL PG_TARBALL',
		'builds get our variables, but not the flags of the user');
}

done_testing();
