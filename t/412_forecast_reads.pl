# A miss is not always a read, nor a read a miss, and some hits leave no trace.
# The forecast is right about such loads, or says why not.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

my $resident = 0.8 * $POOL;

# The statistics of 15 do not tell a ring's reads from others.
my $ring_reads = server_major() >= 16 ? 'ring_reads' : 'unseen_reads';

sub scan { return "SELECT count(*) AS scanned FROM $_[0] \\gset\n$FLUSH" }

# Any scenario may assume that the advisor has finished learning.
my $learn = reading(5 * $POOL, '50000 + i');

my $look_ups = reading(5000, 'random() * 3400') . $FLUSH;
my $scans = {
	warm_up => $learn . $look_ups x 3 . scan('large'),
	load => join('', ($look_ups . scan('large')) x 3)
};

# The table is read once without a ring, and then stays.
my %rescans = map {
	$_->[0] => {
		warm_up => $learn . reading(2 * $resident, "i % $resident", 'resident'),
		load => join('', (scan('resident') . reading($_->[1], '70000 + random() * 30000')) x 15)
	}
} [ 'alone', 1 ], [ 'beside other reads', 100 ];

my $round = qq{
SELECT add_pages('log', 150) AS a, add_pages('queue', 250) AS b \\gset
DELETE FROM queue;
VACUUM queue;
$FLUSH};
my $queue = {
	warm_up => "DROP TABLE IF EXISTS queue; TRUNCATE log; $learn"
	  . 'CREATE UNLOGGED TABLE queue (LIKE log) WITH (fillfactor = 10);'
	  . $round x 3,
	load => $round x 12
};

my %truth;
for my $sweep ('server', 'batched')
{
	my $node = start_advised_node($sweep, tables => { large => 5 * $POOL }, stock => $sweep eq 'server');
	$node->safe_psql(
		'postgres', qq{
CREATE UNLOGGED TABLE resident (LIKE log) WITH (fillfactor = 10);
SELECT add_pages('resident', $resident);
VACUUM FREEZE resident});

	my $result = measure($node, $scans);
	$truth{scans} //= true_reads($node, $scans, 0.5, 2);
	right_or_says($result, { %{ $truth{scans} }, 1 => $result->{reads} },
		$ring_reads, "$sweep: look-ups and scans");
	near(row_of($result, 1)->{observed_reads}, $result->{reads}, 1, 'observed_reads has the scans');
	cmp_ok(abs(row_of($result, 1)->{modelled_percent} - 100 * $result->{misses} / $result->{reads}),
		'<=', 5, 'modelled_percent is the share of the look-ups');
	is(row_of($result, 4)->{caveat_code}, $ring_reads, 'a larger pool is in doubt');

	for my $how (sort keys %rescans)
	{
		$result = measure($node, $rescans{$how});
		$truth{$how} //= true_reads($node, $rescans{$how}, 0.5);
		cmp_ok($truth{$how}{0.5}, '>', 2 * $result->{reads}, 'half the pool cannot keep a table');
		right_or_says($result, $truth{$how}, 'ring_hits', "$sweep: a resident table that is scanned, $how");
	}

	$result = measure($node, $queue);
	$truth{queue} //= true_reads($node, $queue, 2);
	right_or_says($result, { %{ $truth{queue} }, 1 => $result->{reads} },
		'too_few_samples|dropped', "$sweep: a log and a queue");
	cmp_ok(row_of($result, 1)->{reads} - row_of($result, 4)->{reads},
		'<=', 100, 'no pool avoids pages that are new');
	$node->stop;
}

done_testing();
