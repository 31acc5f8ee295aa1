# A proven page that is dropped takes its rest along: its buffer is not counted
# as proven, and is used before any page is evicted.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ProbationTest;
use SweepTest;
use Test::More;

my $doomed = 1000;

need_module('pg_buffercache');
my $node = start_advised_node(
	'main',
	tables => { doomed => $doomed },
	conf => 'clocksweep_batch.probation = on');
$node->safe_psql('postgres', 'CREATE EXTENSION pg_buffercache');

# With no freelist, the sweep must find the empty buffers.
sub empty_buffers
{
	return $node->safe_psql('postgres', 'SELECT count(*) FROM pg_buffercache WHERE relfilenode IS NULL');
}

$node->restart;
my $room = empty_buffers() - 100;
read_pages($node, $room, 'i');
is(read_pages($node, $room, 'i'), 0, 'at start-up, no page is evicted while a buffer is empty');

# Keep the table hot while a stream of other pages turns the hand.  Its pages
# then have a long rest before them.
for my $round (0 .. 7)
{
	$node->safe_psql('postgres', reading($doomed, 'i', 'doomed') . reading(500, "500 * $round + i"));
}
my $proven = probation($node, 'proven_buffers');
cmp_ok($proven, '>=', $doomed, 'a hot table is proven');

$node->safe_psql('postgres', 'DROP TABLE doomed');
cmp_ok(empty_buffers(), '>', 0.8 * $doomed, 'dropping it leaves its buffers empty');
cmp_ok(probation($node, 'proven_buffers'), '<', $proven - 0.8 * $doomed, 'and they are not proven');

read_pages($node, $POOL, '50000 + i');
is(empty_buffers(), 0, 'a pool of reads later they are all in use');

done_testing();
