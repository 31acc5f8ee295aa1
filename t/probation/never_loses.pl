# On these loads, a server with probation reads at most 0.5% of its page
# requests more than stock, plus half a pool for each change of load.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use SweepTest;
use Test::More;

my $scanned = 0.3 * $POOL;
my $loaded = 0.6 * $POOL;
my $partition = int $POOL / 2;
my $node = start_advised_node('main',
	tables => { scanned => $scanned, loaded => $loaded, heap => 5 * $POOL, map { ("part$_" => $partition) } 0 .. 39 });
my $distance = 0.8 * $POOL;

reads_no_more($node, changing([ 30_000, page_of($_, $distance) ]), $_) for qw(queue window jumps loop uniform);

# The gain before a change could hide what it costs, so count from the change on.
for my $pattern (qw(window queue))
{
	my $change = {
		%{ changing([ 15_000, '50000 + ' . page_of($pattern, $distance) ]) },
		warm_up => reading(50_000, $GAINS),
		changes => 1
	};

	reads_no_more($node, $change, "from a change of load on, to a $pattern");
}

# Each partition that a window or a queue enters is a new table, but none is going to be scanned.
my @moving = (page_of('window', 1.4 * $POOL), 20 * $partition . ' + ' . page_of('queue', 0.4 * $POOL));
my $sliding = qq{
SELECT sum(probe_read(('part' || p / $partition)::regclass, ARRAY[p % $partition]))
FROM generate_series(1, 18 * $POOL) i, unnest(ARRAY[floor($moving[0]), $moving[1]]::int[]) p \\gset
};
reads_no_more($node, { warm_up => '', load => $sliding, requests => 36 * $POOL, changes => 0 }, 'moving through partitions');

# A scan through a ring leaves no trace on a page that has a usage count of 1.
my $round = reading(150, "random() * $distance") . reading(150, "random() * 5 * $POOL", 'heap')
  . "SELECT count(*) FROM scanned \\gset\n";
my ($ours, $stock) = reads_no_more(
	$node,
	{
		warm_up => reading($scanned, 'i', 'scanned') . $round x 60,
		load => $round x 80,
		requests => 80 * 300,
		changes => 0
	},
	'beside a resident table that is scanned');
cmp_ok($ours->{reads}, '<', 0.9 * $stock->{reads}, 'where it even saves');

# What is evicted before such a table's first scan comes back only slowly.
reads_no_more(
	$node,
	{
		warm_up => reading(50_000, $GAINS),
		load => reading($loaded, 'i', 'loaded')
		  . (reading(300, "random() * 5 * $POOL", 'heap') . "SELECT count(*) FROM loaded \\gset\n") x 30,
		requests => 30 * (300 + $loaded),
		changes => 1
	},
	'beside one that is loaded after another load');
ticks_add_up($node, 'after that');

done_testing();
