# The worker lowers usage counts of 5, so that it can see further hits.  That
# costs the pool no hits, and a reload stops it.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

need_module('pg_buffercache');
my $node = start_advised_node('stock', stock => 1);
$node->safe_psql('postgres', 'CREATE EXTENSION pg_buffercache');

my $counts = q{
SELECT usagecount, count(*) FROM pg_buffercache
WHERE relfilenode = pg_relation_filenode('pages') AND relblocknumber < 500 GROUP BY 1};

# Use 500 pages six times, and return the counts that the worker leaves them.
sub usage_counts
{
	return $node->safe_psql('postgres', unwatched(3000, 'i / 6') . $SETTLE . $counts);
}

# The forecast's rows, and its NOTICE
sub ask
{
	my (undef, @answer) = $node->psql('postgres',
		'SET client_min_messages = notice; SELECT count(*) FROM clocksweep_batch_forecast');

	return "@answer";
}

is(usage_counts(), '4|500', 'the worker lowers a count of 5 by one, and only once');

set_and_reload($node, 'clocksweep_batch.advisor', 'off');
is($node->safe_psql('postgres', "SELECT next_round() \\gset\n$counts"), '5|500', 'and gives it back when it stops');
set_and_reload($node, 'clocksweep_batch.advisor', 'on');
read_pages($node, 3000, '1000 + i');

set_and_reload($node, 'clocksweep_batch.advisor', 'off');
$node->safe_psql('postgres', 'SELECT next_round()');
is(usage_counts(), '5|500', 'but not once a reload has turned it off');
like(ask(), qr/^0 .*NOTICE: .* the advisor is off/, 'the forecast is empty then, and says why');

read_pages($node, 3000, '5000 + i');
$node->safe_psql('postgres', $SETTLE);
set_and_reload($node, 'clocksweep_batch.advisor', 'on');
is(usage_counts(), '4|500', 'another reload turns it on again');
is(ask(), '8 ', 'with its forecast');
cmp_ok((forecast($node, 'observed_reads'))[0], '<', 1500, 'which counts from then');

$node->safe_psql('postgres', 'ALTER SYSTEM SET clocksweep_batch.advisor = off');
$node->restart;
$node->safe_psql('postgres', 'ALTER SYSTEM RESET clocksweep_batch.advisor; SELECT pg_reload_conf()');
wait_for($node, 'SHOW clocksweep_batch.advisor', 'on');
like(ask(), qr/^0 .*NOTICE: .*restart/si, 'if it was off at start-up, it takes a restart');

# In these loads pages reach a count of 5, and some then rest until it is spent.
my $requests = 150_000;
my %loads = (
	Zipf => '8000 ^ random()',
	'a moving hot set' => 'i / 40 + random() * 2000',
	'bursts' => 'abs(hashint4(i / 6)) % 3000');

for my $name (sort keys %loads)
{
	my ($without, $with) =
	  map { measure($node, steady($loads{$name}, 20_000, $requests), advisor => $_)->{misses} } qw(off on);

	cmp_ok(100 * ($with - $without) / $requests,
		'<=', 0.05, "$name: $with misses with the worker, and $without without");
}

done_testing();
