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

# Settings in every kind of file, some known only while the library is preloaded
append_to_file($extra, "  Clocksweep_Batch.adaptive = off\nwork_mem = 5MB\n");
$node->safe_psql('postgres', 'ALTER SYSTEM SET clocksweep_batch.prefault = on');
restart_with($node, "shared_preload_libraries = ''");

# Here the commands run as we are, and on this cluster.
my $bin = $node->basedir . '/bin';
mkdir $bin;
append_to_file("$bin/sudo",
	qq{#!/bin/sh\ncase \$1 in -iu) shift 2 ;; apt-get) exit ;; esac\nexec "\$@"\n});
chmod(0755, "$bin/sudo") or die "could not change the mode: $!";
local %ENV = ($node->_get_env, PGDATABASE => 'postgres');
local $ENV{PATH} = "$bin:$ENV{PATH}";

command_ok([ 'bash', '-eo', 'pipefail', '-c', doc_code($page, 'sh', $_) ], "rollback: $_")
  for 'DROP EXTENSION', 'apt-get remove';
$node->restart;
is( $node->safe_psql(
		'postgres', q{
SELECT name FROM pg_file_settings WHERE name ~* 'clocksweep|work_mem'}),
	'work_mem',
	'it removes all our settings, and leaves others');

done_testing();
