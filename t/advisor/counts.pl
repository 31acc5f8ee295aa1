# The forecast's counts never fall, unless the function that is meant to reset
# them is called.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('main');
my $load = reading(4000, 'random() * 10000');

sub counts
{
	return map { split /\|/ } forecast($node, 'reads, reads_with_probation, observed_reads');
}

# Test the counts at once after an event, when the worker has taken it in, and
# after more load, which must count in full.
sub counts_go_on
{
	my ($name, $event) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($since) = forecast($node, 'since');
	my @before = counts();
	my (@fallen, $observed, $misses);

	for my $step (
		$event,
		sub { $node->safe_psql('postgres', $SETTLE); ($observed) = forecast($node, 'observed_reads') },
		sub { $misses = $node->safe_psql('postgres', $load . $SETTLE) })
	{
		$step->();
		my @after = counts();
		push @fallen, map { "$before[$_] to $after[$_]" } grep { $after[$_] < $before[$_] } 0 .. 23;
		@before = @after;
	}
	is("@fallen", '', "no count falls when $name");
	is((forecast($node, 'since'))[0], $since, 'counting does not begin anew');

	# Our own connections read catalogs too.
	my $counted = (forecast($node, 'observed_reads'))[0] - $observed;
	return ok($counted >= $misses && $counted < $misses + 500,
		"and $counted reads are observed for $misses more");
}

$node->safe_psql('postgres', $load x 5 . $SETTLE);

counts_go_on(
	'the worker is terminated',
	sub {
		my $pid = worker_pid($node);

		kill 'TERM', $pid or die "could not terminate the worker: $!";
		wait_for($node, "SELECT worker() IS DISTINCT FROM $pid");
		worker_pid($node, $pid);
	});
counts_go_on('the statistics are reset', sub { $node->safe_psql('postgres', $RESET_STATISTICS) });

fill_database($node, 'doomed');
counts_go_on('a database is dropped', sub { $node->safe_psql('postgres', 'DROP DATABASE doomed') });

# Which of the sweep's counters, the stalls and the forecast does a function
# reset?  Reading the views may itself cost a few misses.
sub resets
{
	my ($function) = @_;

	return $node->safe_psql(
		'postgres', qq{
SELECT read_pages(ARRAY(SELECT (random() * 10000)::int FROM generate_series(1, 3000))) \\gset
$SETTLE
SELECT clock_timestamp() AS called \\gset
SELECT $function() \\gset
$SETTLE
SELECT concat_ws(' ',
	(SELECT 'counters' FROM clocksweep_batch_status WHERE allocations < 500),
	(SELECT 'dated' FROM clocksweep_batch_status WHERE stats_reset >= :'called'),
	(SELECT 'stalls' FROM clocksweep_batch_stalls WHERE since >= :'called'),
	(SELECT 'forecast' FROM clocksweep_batch_forecast HAVING max(observed_reads) < 500),
	(SELECT 'dated' FROM clocksweep_batch_forecast HAVING min(since) >= :'called'))});
}

is(resets('clocksweep_batch_reset_counters'), 'counters dated stalls', 'one function resets the sweep');
is(resets('clocksweep_batch_reset_advice'), 'forecast dated', 'one the advisor');
is(resets('clocksweep_batch_reset'), 'counters dated stalls forecast dated', 'and one both');

done_testing();
