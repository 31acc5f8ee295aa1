# The background writer follows the hand across the places where a narrower
# count would wrap.  It asserts that the hand never goes back.
use strict;
use warnings FATAL => 'all';

use SweepAudit;
use SweepTest;
use Test::More;

my $buffers = 1009;
my $node = start_audited_node('main', conf => 'bgwriter_delay = 10ms');
pgbench_init($node, 1);

my %boundaries = (
	'2^32 ticks' => 1 << 32,
	'2^53 ticks' => 1 << 53,
	'2^32 passes' => (1 << 32) * $buffers);

# The writer cleans only buffers that are unused, and only as the hand moves.
sub writer_cleans
{
	my ($name) = @_;
	my $query = 'SELECT buffers_clean FROM pg_stat_bgwriter';
	my $before = $node->safe_psql('postgres', $query);

	$node->safe_psql(
		'postgres', q{
UPDATE pgbench_accounts SET abalance = 1 WHERE aid < 5000;
SELECT probe_set_usage(0)});
	return ok(
		$node->poll_query_until(
			'postgres', "SELECT ($query) > $before FROM probe_sweep(200)"),
		"the background writer cleans $name");
}

for my $case (map { ([ $_, 'off' ], [ $_, 'on' ]) } sort keys %boundaries)
{
	my ($name, $probation) = @$case;
	my $boundary = $boundaries{$name};
	my $where = "$name, with probation $probation";

	# After such a jump of the hand, probation can take 256 passes to find a buffer that is due.
	restart_with(
		$node, qq{
test_sweep.first_tick = @{[ $boundary - 400 * $buffers ]}
clocksweep_batch.probation = $probation});

	writer_cleans("before $where");
	is(status($node, "$HAND < $boundary"), 't', 'with the hand short of it');
	run_pgbench($node, 'SELECT probe_sweep(1500)',
		'--builtin=tpcb-like', '--client=4', '--transactions=250');
	is(status($node, "$HAND > $boundary, max_passes_behind < 1000"),
		't|t', 'the hand goes past it, and waiting ticks keep their place');
	writer_cleans("after $where");
	stop_and_audit($node, "after $where");
}

done_testing();
