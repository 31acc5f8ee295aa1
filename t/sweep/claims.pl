# The hand is written once per claim, and claims follow a process's rate.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $node = start_node('main', conf => 'max_connections = 100');

$node->safe_psql(
	'postgres', q{
CREATE FUNCTION next_claim() RETURNS int LANGUAGE plpgsql AS $$
DECLARE
	seen bigint := claims FROM clocksweep_batch_status;
BEGIN
	WHILE claims = seen FROM clocksweep_batch_status LOOP
		PERFORM probe_set_usage(0), probe_sweep(1);
	END LOOP;
	RETURN batch_size FROM clocksweep_batch_backends WHERE pid = pg_backend_pid();
END $$});

restart_warm($node);
{
	local $ENV{PGOPTIONS} = '-c clocksweep_batch.adaptive=off';
	run_pgbench($node, 'SELECT probe_sweep(1)', '--transactions=6400');
}
my ($moved, $claims, $allocations) = split /\|/,
  status($node, "$HAND, claims, allocations");
is($allocations, 6400, 'each transaction allocated once');
is($moved, 64 * $claims, 'the hand moved by whole claims only');
cmp_ok($claims, '<', 150, 'and not once per transaction');

restart_warm($node);
my $session = $node->background_psql('postgres');
my $pid = $session->query_safe('SELECT pg_backend_pid()');
is(backend($node, $pid, 'pid'), '', 'a backend that has not swept has no row');
$session->query_safe('SELECT next_claim()');
is(backend($node, $pid, 'batch_size, complete_passes'),
	'1|0', 'the first claim is one tick');

sub next_claim { return $session->query_safe('SELECT next_claim()'); }

is(join(' ', map { next_claim() } 1 .. 7),
	'2 4 8 16 32 64 64', 'claims double up to the limit');

my @sizes;
for (1 .. 8)
{
	$node->safe_psql('postgres', 'SELECT probe_advance_hand(20011)');
	push @sizes, next_claim();
}
is("@sizes", '64 32 16 8 4 2 1 1', 'and halve when each lasts a pass');
is(backend($node, $pid, 'complete_passes'),
	8, 'complete_passes is the count at the last claim');

$session->query_safe('SET clocksweep_batch.adaptive = off');
is(next_claim(), 64, 'without adaptation they are at the limit');

$session->query_safe('SET clocksweep_batch.batch_size = 5');
is(backend($node, $pid, 'batch_size, batch_size_limit'),
	'64|5', 'a new limit shows at once');
is(next_claim(), 5, 'and binds the next claim');

$node->safe_psql('postgres', 'SELECT probe_advance_hand(3 * 20011)');
is(backend($node, $pid, 'floor(passes_behind)'), 3, 'waiting ticks fall behind');
is(status($node, 'floor(max_passes_behind)'), 3, 'as the status says too');

my $kept = "$HAND, held_buffers, abandoned_buffers";
my $before = status($node, $kept);
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
is(status($node, $kept), $before, 'a reset moves neither hand nor batch');
is(status($node, 'allocations, ticks, claims'), '0|0|0', 'it zeroes the totals');
is(backend($node, $pid, 'allocations, ticks, claims'),
	'0|0|0', "and each backend's counters");

$session->query_safe(
	'SET clocksweep_batch.max_sweep_ticks = 0; SELECT probe_set_usage(1), probe_sweep(2)');
is(backend($node, $pid, 'allocations, long_sweeps'),
	'2|1', 'aging the whole pool is one long sweep');
$session->quit;

restart_with($node, "shared_buffers = 4096\nmax_connections = 10\nmax_wal_senders = 0\nmax_worker_processes = 0");
is( $node->safe_psql(
		'postgres', q{
SELECT probe_set_usage(0), probe_sweep(5000) \gset
SELECT batch_size FROM clocksweep_batch_backends WHERE pid = pg_backend_pid()}),
	64,
	'4,096 buffers are enough for a busy session to claim 64');
restart_with($node, 'max_connections = 100');

cmp_ok(
	$node->safe_psql(
		'postgres', q{
SELECT allocated_size / current_setting('max_connections')::int
FROM pg_shmem_allocations WHERE name = 'clocksweep_batch'}),
	'<', 1024, 'shared memory is under 1 kB for each connection');

done_testing();
