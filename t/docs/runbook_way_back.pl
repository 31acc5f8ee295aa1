# The runbook's emergency switch and rollback end where they say.  t/packages/
# runs the rollback on Debian's packages.
use strict;
use warnings FATAL => 'all';

use DocBlocks;
use PostgreSQL::Test::Utils;
use PsqlScript;
use SweepTest;
use Test::More;

my $page = 'docs/runbook.md';
my $node = start_node('main');
my $extra = $node->data_dir . '/more settings.conf';

# The emergency switch, sleeping until the postmaster has logged something.
sub switch_off
{
	my ($message) = @_;
	my $offset = -s $node->logfile;

	return psql_sampling(
		$node,
		doc_code($page, 'sql', 'pg_reload_conf'),
		sub { $node->wait_for_log($message, $offset) });
}

append_to_file($extra, "not a setting\n");
$node->append_conf('postgresql.conf', "include 'more settings.conf'");
my $row = switch_off(qr/no changes were applied/);
is(status($node, 'active'), 't', 'a syntax error voids the emergency switch');
is( "$row->{'clocksweep_batch.enabled'}|$row->{sourcefile}|$row->{sourceline}",
	"on|$extra|1", 'which shows that, and where');

truncate $extra, 0 or die "could not truncate \"$extra\": $!";
$row = switch_off(qr/"clocksweep_batch.enabled" changed to "off"/);
is(status($node, 'active'), 'f', 'once that is mended, it works');
like($row->{output}, qr/\|off\n\z/, 'and shows nothing amiss');

psql_sampling($node, $_->{code}, sub { }) for doc_blocks($page, 'sql');
is( $node->safe_psql(
		'postgres', "SELECT setting FROM pg_file_settings WHERE name = 'clocksweep_batch.enabled'"),
	'off',
	'no query of the runbook switches the sweep back on');

# Here the shell's commands run as we are, and on this cluster.
my $bin = $node->basedir . '/bin';
mkdir $bin;
append_to_file("$bin/sudo",
	qq{#!/bin/sh\ncase \$1 in -iu) shift 2 ;; apt-get) exec echo "\$@" ;; esac\nexec "\$@"\n});
chmod(0755, "$bin/sudo") or die "could not change the mode: $!";
local %ENV = ($node->_get_env, PGDATABASE => 'postgres', PGDATA => $node->data_dir);
local $ENV{PATH} = "$bin:$ENV{PATH}";

# The command that runs a block as if pasted, so going on after an error.
sub pasted { return [ 'bash', '-c', doc_code($page, 'sh', shift) ] }

set_and_reload($node, 'clocksweep_batch.enabled', 'on');

# Where a tool owns the configuration, the settings go into a file of its own.
my $auto_conf = $node->data_dir . '/postgresql.auto.conf';
chmod(0400, $auto_conf) or die "could not change the mode: $!";
like(switch_off()->{error}, qr/Permission denied/, 'a read-only file defeats ALTER SYSTEM');
append_to_file($extra, doc_code($page, 'ini', 'enabled'));
my ($check) = doc_code($page, 'sql', 'pg_reload_conf') =~ /^(SELECT sourcefile.*)/ms;
like($node->safe_psql('postgres', $check), qr/\A\Q$auto_conf\E\|\d+\|\z/, "a line that overrides the tool's is listed");
chmod(0600, $auto_conf) or die "could not change the mode: $!";
$node->safe_psql('postgres', 'ALTER SYSTEM RESET clocksweep_batch.enabled');
$node->reload;
wait_for($node, 'SELECT NOT active FROM clocksweep_batch_status');
is($node->safe_psql('postgres', $check), '', "without that line, the tool's settings work");
truncate $extra, 0 or die "could not truncate \"$extra\": $!";

set_and_reload($node, 'clocksweep_batch.enabled', 'on');
if (server_major() >= 17)
{
	restart_with($node, 'allow_alter_system = off');
	like(switch_off()->{error}, qr/ALTER SYSTEM is not allowed/, 'the switch can be forbidden');
}
my $offset = -s $node->logfile;
command_ok(pasted('pg_ctl reload'), 'the shell has another');
$node->wait_for_log(qr/"clocksweep_batch.enabled" changed to "off"/, $offset);
is(status($node, 'active'), 'f', 'which overrides an earlier ALTER SYSTEM');

# Settings in every kind of file, some known only while the library is preloaded
append_to_file($extra, "  Clocksweep_Batch.adaptive = off\nwork_mem = 5MB\n");
$node->append_conf('postgresql.auto.conf', 'clocksweep_batch.prefault = on');

# The library is preloaded twice in the main file, and once in another.
append_to_file($extra, "Shared_Preload_Libraries = 'test_sweep, clocksweep_batch'\n");
$node->append_conf('postgresql.conf', "shared_preload_libraries = '\$libdir/clocksweep_batch'");

sub preloading_lines
{
	my ($listing) = run_command(pasted('sourceline'));

	return map { [ split / +\| +/ ] } $listing =~ m{^ (/.*)$}gm;
}

sub our_settings
{
	return $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_file_settings WHERE name ~* 'clocksweep'");
}

my @lines = preloading_lines();
is(scalar @lines, 3, 'rollback: every line that preloads the library is listed');

my $settings = our_settings();
for my $line (@lines)
{
	my ($file, $number) = @$line;

	like(
		(run_command(pasted('apt-get remove')))[0],
		qr/\AStill preloaded in: (?!.*apt-get).*\Q$file\E/s,
		'while one is left, the package stays');
	system_or_bail('sed', '-i', "${number}s/^/#/", $file);
}
is(our_settings(), $settings, 'and so do the settings that keep the sweep off');

$node->restart;
command_ok(pasted('DROP EXTENSION'), 'the extension is dropped');
command_like(pasted('apt-get remove'), qr/^apt-get remove/m, 'with none left, the package goes');
$node->restart;
is( $node->safe_psql(
		'postgres', q{
SELECT name FROM pg_file_settings WHERE name ~* 'clocksweep|work_mem'}),
	'work_mem',
	'and all our settings, but no others');

done_testing();
