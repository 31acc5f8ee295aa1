# No tick is lost or repeated, whatever sessions do and however they end.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $node = start_node('main', conf => 'max_prepared_transactions = 2');
is(status($node, 'buffers, clocksweep_batch_size()'),
	'20011|64', 'batching is in force');

run_pgbench(
	$node, random_settings(0, 200) . q{
\set count random(1, 300)
SELECT probe_sweep(:count);
BEGIN;
SELECT probe_sweep(:count);
SET LOCAL clocksweep_batch.batch_size = 7;
SELECT probe_sweep(:count);
ROLLBACK;
}, '--client=8', '--transactions=50', @$_) for [], ['--connect'];
ticks_add_up($node, 'after connection churn and changed settings');

my $out;
$node->psql(
	'postgres', q{
SET clocksweep_batch.adaptive = off;
SELECT 1 / probe_sweep(100);
SET statement_timeout = '20ms';
SELECT probe_sweep(1e15::bigint);
},
	on_error_stop => 0,
	stderr => \$out);
like($out, qr/division by zero.*statement timeout/s, 'statements failed');
ticks_add_up($node, 'after an error and a cancel');

my ($pgbench) =
  start_pgbench($node, 'SELECT probe_sweep(1e15::bigint)', '--client=3');
wait_for($node,
	'SELECT count(*) = 3 FROM clocksweep_batch_backends WHERE ticks > 100000');
terminate_pgbench($node, $pgbench);
ticks_add_up($node, 'after sweeping backends were terminated');

# Leave a session with a part of a batch, however much it has inherited.
my $session = $node->background_psql('postgres');
my $pid = $session->query_safe('SELECT pg_backend_pid()');
$session->query_safe(
	q{
SET clocksweep_batch.adaptive = off;
CREATE FUNCTION hold_some() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	LOOP
		PERFORM probe_sweep(1);
		EXIT WHEN held_buffers > 30 FROM clocksweep_batch_backends
			WHERE pid = pg_backend_pid();
	END LOOP;
END $$});

my $gauges = 'held_buffers > 0, abandoned_buffers > 0';
for my $end ('COMMIT', 'ROLLBACK', "PREPARE TRANSACTION 'p'")
{
	$session->query_safe('BEGIN; SELECT hold_some()');
	is(backend($node, $pid, $gauges), 't|f', "batch is held before $end");
	$session->query_safe($end);
	is(backend($node, $pid, $gauges), 'f|t', "and abandoned after it");
}
$node->safe_psql('postgres', "ROLLBACK PREPARED 'p'");

$session->query_safe(
	'SET clocksweep_batch.abandon_at_xact_end = off; SELECT hold_some()');
is(backend($node, $pid, $gauges),
	't|f', 'an idle backend holds its batch with abandonment off');
ticks_add_up($node, 'while a batch is held');

my $held = backend($node, $pid, 'next_held_buffer');
$node->safe_psql('postgres', 'SELECT probe_set_usage(0)');
is($session->query_safe('SELECT (probe_victims(1))[1]'),
	$held, 'next_held_buffer is the next one looked at');

$session->quit;
wait_until_alone($node);
is(status($node, $gauges), 'f|t', 'exit abandons even with the setting off');
is(backend($node, $pid, 'pid'), '', 'and removes the row');
ticks_add_up($node, 'after that exit');

is( $node->safe_psql(
		'postgres', q{
SELECT probe_sweep(2 * 20011);
SELECT abandoned_buffers - (SELECT abandoned_buffers FROM clocksweep_batch_backends
                            WHERE pid = pg_backend_pid()),
       adoptions > 0
FROM clocksweep_batch_status}),
	"0\n0|t",
	'two passes adopt all remainders, and allocate no memory');
ticks_add_up($node, 'after adoption');

# Each of these sessions claims at most once, and leaves the looking for
# remainders to its slot's next owner.
$node->append_conf('postgresql.conf',
	"$SMALL_POOL clocksweep_batch.adaptive = off");
restart_warm($node);
$session = $node->background_psql('postgres');
$pid = $session->query_safe('SELECT pg_backend_pid()');
$session->query_safe('SELECT probe_sweep(1)');
is(backend($node, $pid, $gauges), 'f|t', 'an idle session has a remainder');
run_pgbench($node, 'SELECT probe_sweep(40)', '--connect', '--transactions=300');
is(backend($node, $pid, $gauges), 'f|f', 'short-lived sessions adopt it');
$session->quit;

done_testing();
