# All of probation's memory, the learnt numbers included, is a hint: whatever it
# holds, the sweep keeps its promises, no row is lost, and the saving comes back.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('main', conf => "$QUIET clocksweep_batch.probation = on");
$node->safe_psql(
	'postgres', q{
CREATE FUNCTION scribble(value int) RETURNS void LANGUAGE sql
RETURN (SELECT scribble(size, value) FROM pg_shmem_allocations
        WHERE name = 'clocksweep_batch probation memory');

-- The longest of some searches after a scribble, with every third buffer pinned
CREATE FUNCTION longest_search(value int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	victims int[];
BEGIN
	PERFORM scribble(value), probe_set_usage(-1), clocksweep_batch_reset_counters(),
		probe_pin_all(ARRAY(SELECT i FROM generate_series(1, 2000) i WHERE i % 3 <> 0));
	victims := probe_victims(50);
	PERFORM probe_unpin_all();
	ASSERT NOT EXISTS (SELECT FROM unnest(victims) v WHERE v % 3 = 0), 'a victim was pinned';
	RETURN longest_sweep FROM clocksweep_batch_clock;
END $$});

my $load = steady($GAINS, 30_000, 20_000);
my $before = observe($node, $load)->{misses};
my $pid = worker_pid($node);

sub longest_search
{
	my ($bound) = @_;

	return $node->safe_psql(
		'postgres', qq{
SET clocksweep_batch.max_sweep_ticks = $bound;
SELECT max(longest_search(value)) FROM generate_series(-20, 255) value});
}

$node->safe_psql('postgres',
	'CREATE TABLE t (id serial PRIMARY KEY, pad text) WITH (fillfactor = 10)');
run_pgbench(
	$node, random_settings(1, 64) . q{
\set value random(-255, 255)
SELECT scribble(:value);
INSERT INTO t (pad) SELECT repeat('x', 500) FROM generate_series(1, 20);
SELECT 1 / (proven_buffers BETWEEN 0 AND 2000)::int FROM clocksweep_batch_probation;
}, '--client=4', '--transactions=50');
is( $node->safe_psql('postgres', 'SET enable_seqscan = off; SELECT count(pad), sum(id) FROM t WHERE id > 0'),
	'4000|8002000',
	'scribbling under a write load loses no row');
wait_until_alone($node);
ticks_add_up($node, 'after that');

cmp_ok(longest_search(400), '<=', (4 * 400 + 64) * 3 / 2, 'no value breaks the bound, or frees a pinned buffer');
cmp_ok(longest_search(0), '>', $POOL, 'with no bound, some make a search long, but it ends');

# As numbers, these bytes are all NaN, huge, and random.
for my $value (255, 127, -1)
{
	$node->safe_psql('postgres', "SELECT scribble($value)");
	$node->safe_psql('postgres', unwatched(200_000, $GAINS));
	cmp_ok(observe($node, $load)->{misses}, '<', 1.03 * $before, "after $value, the misses get as few as before");
}
is(worker_pid($node), $pid, 'the worker has lived through it all');

set_and_reload($node, 'clocksweep_batch.probation', 'off');
$node->safe_psql('postgres', 'SELECT scribble(-1)');
nothing_rests($node, 'with probation off, whatever the bytes say');

done_testing();
