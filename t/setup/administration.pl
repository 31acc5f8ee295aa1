# What administrators do to any extension, and what the runbook says of it.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $node = start_node('main');

# Both libraries chain the shared memory hooks.
for my $libraries (
	'pg_stat_statements, clocksweep_batch',
	'clocksweep_batch, pg_stat_statements')
{
	restart_with($node, "shared_preload_libraries = '$libraries'");
	$node->safe_psql(
		'postgres', q{
CREATE EXTENSION IF NOT EXISTS pg_stat_statements;
SELECT pg_stat_statements_reset();
SELECT probe_set_usage(0);
SELECT probe_sweep(1000);
});
	is( $node->safe_psql(
			'postgres', q{
SELECT calls, allocations >= 1000 FROM pg_stat_statements, clocksweep_batch_status
WHERE query LIKE 'SELECT probe_sweep%'}),
		'1|t',
		"both count with $libraries");
}

$node->safe_psql(
	'postgres', q{
CREATE ROLE watcher IN ROLE pg_monitor;
CREATE SCHEMA "Odd Name";
GRANT USAGE ON SCHEMA "Odd Name" TO pg_monitor;
ALTER EXTENSION clocksweep_batch SET SCHEMA "Odd Name";
GRANT EXECUTE ON FUNCTION "Odd Name".clocksweep_batch_reset() TO watcher;
CREATE VIEW mine AS SELECT active FROM "Odd Name".clocksweep_batch_status;
GRANT SELECT ON mine TO watcher;
CREATE DATABASE restored;
});
is( $node->safe_psql(
		'postgres', q{
SELECT to_regclass('clocksweep_batch_status'), to_regproc('clocksweep_batch_size')}),
	'|',
	'SET SCHEMA leaves nothing behind');

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ],
	'pg_dump');
$node->command_ok(
	[ 'pg_restore', '--exit-on-error', '--dbname=restored', $dump ],
	'pg_restore');

for my $database ('postgres', 'restored')
{
	is( $node->safe_psql(
			$database, q{
SET ROLE watcher;
SELECT "Odd Name".clocksweep_batch_reset();
SELECT count(*) FROM "Odd Name".clocksweep_batch_backends WHERE ticks < 0;
SELECT active, "Odd Name".clocksweep_batch_size() FROM mine;
SELECT has_function_privilege('public', '"Odd Name".clocksweep_batch_reset()', 'EXECUTE');
}),
		"\n0\nt|64\nf",
		"moved objects and their privileges work in database $database");
}

my $allocations = 'SELECT allocations FROM "Odd Name".clocksweep_batch_status';
$node->safe_psql('postgres', 'DROP EXTENSION clocksweep_batch CASCADE');
my $before = $node->safe_psql('restored', $allocations);
$node->safe_psql('restored', 'DROP EXTENSION clocksweep_batch CASCADE');
$node->safe_psql('postgres', 'SELECT probe_sweep(5000)');
$node->safe_psql('restored',
	'CREATE EXTENSION clocksweep_batch SCHEMA "Odd Name"');
cmp_ok($node->safe_psql('restored', $allocations),
	'>=', $before + 5000, 'DROP EXTENSION does not stop the sweep');

$node->safe_psql('postgres', "ALTER SYSTEM SET shared_preload_libraries = ''");
$node->stop;
ok( !$node->start(fail_ok => 1)
	  && $node->log_contains(qr/could not access file ""/),
	'an empty list from ALTER SYSTEM keeps the server from starting');
$node->adjust_conf('postgresql.auto.conf', 'shared_preload_libraries', undef);
ok($node->start(fail_ok => 1), 'until its line is deleted');

done_testing();
