# When the worker or the server's statistics let the forecast down, a column
# says so, where a monitor can see it.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('stock', stock => 1, conf => 'clocksweep_batch.enabled = off');
my $uniform = 'random() * 10000';

sub uniform_truth
{
	my ($requests) = @_;

	return { map { $_ => $requests * (1 - $_ / 5) } 0.5, 1, 2 };
}

# Test that a row has this caveat.
sub says
{
	my ($result, $code, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is(row_of($result, 2)->{caveat_code}, $code, "$name: the caveat is $code");
	return like(row_of($result, 2)->{caveat}, qr/\w+ \w+ \w+/, "$name: also in words");
}

my $result = observe($node, { load => reading(20, 'i') });
is(caveats($result), 'too_few_samples', 'hardly any reads are too few');
is(row_of($result, 2)->{reads}, undef, 'for an estimate');

$result = observe($node, { load => reading(3000, $uniform) });
says($result, 'learning', 'soon after the start');
like(row_of($result, 2)->{caveat}, qr/\bwait/i, 'which is a reason to wait');
unlike(row_of($result, 2)->{caveat}, qr/clocksweep_batch_reset/, 'and not to reset');

$result = observe($node, steady($uniform, 25_000, 5000));
is(caveats($result), 'none', 'once it has learnt, there is no caveat');

# So many requests take the hand most of the way round.
$result = observe($node, { load => join '', ($PAUSE . unwatched(1000, $uniform) . $RESUME) x 15 });
right_or_says($result, uniform_truth(15_000), 'late', 'one round in a pass');

$node->safe_psql('postgres', $PAUSE . unwatched(4 * $POOL, $uniform));
ok( $node->poll_query_until(
		'postgres', "SELECT bool_and(caveat_code = 'behind') FROM clocksweep_batch_forecast"),
	'while the worker is paused, every row says that it is behind');
$node->safe_psql('postgres', $RESUME);

$result = observe($node,
	{ load => reading(3000, $uniform) . $PAUSE . unwatched(4 * $POOL, $uniform) . $RESUME });
says($result, 'late', 'three pools read unseen');
near(row_of($result, 1)->{observed_reads}, $result->{reads}, 1, 'observed_reads has them');

# The statistics lose what was read since the worker last asked for them.
$result = observe($node,
	{ load => reading(4000, $uniform) . $RESET_STATISTICS . reading(4000, $uniform) });
right_or_says($result, uniform_truth(8000), 'statistics_reset', 'the statistics are reset');

# A session reports no reads until its transaction is over.
my $session = $node->background_psql('postgres');
my $truth = observe($node, { load => reading(2000, $uniform) })->{reads}
  + $session->query_safe('BEGIN; ' . reading(12_000, $uniform));
$node->safe_psql('postgres', $SETTLE);
my ($reads, $code) = split /\|/, (forecast($node, 'reads, caveat_code'))[2];
ok( error_of($reads, $truth) <= 5 || ($code // '') eq 'statistics_late',
	"during a long statement: $reads reads for $truth, with caveat " . ($code // 'NULL'));
$session->query_safe("COMMIT; $SETTLE");
$session->quit;
($reads, $code) = split /\|/, (forecast($node, 'reads, caveat_code'))[2];
near($reads, $truth, 5, 'after it, its reads count once');
is($code // '', '', 'and there is no caveat');

# On 15 a database takes its count of reads with it.  Let the worker see that
# fall by itself.  Otherwise it loses the reads that follow, and says so instead.
fill_database($node, 'doomed');
$result = observe($node, { load => "DROP DATABASE doomed; $SETTLE" . reading(3000, $uniform) });
says($result, 'dropped', 'a database that filled the pool is dropped');

$result = observe($node, steady($uniform, 15_000, 5000));
is(caveats($result), 'none', 'a reset of the advice clears all that');

# A loop over 1.46 pools misses every time in 1.25, and never in 2.  The worker
# is late for most of a pass in each round.
my $loop = reading(1300, '20000 + i') . $PAUSE . unwatched(1620, '21300 + i') . $RESUME;
$result = observe($node, { warm_up => reading(4 * 2920, '20000 + i % 2920'), load => $loop x 6 });
right_or_says($result, { 1 => 6 * 2920, 1.25 => 6 * 2920, 2 => 0 }, 'late', 'a loop and a late worker');

done_testing();
