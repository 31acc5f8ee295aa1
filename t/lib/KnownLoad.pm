# Loads whose figures are known exactly, for tests of what monitoring shows.
# They need test_sweep, and a short bgwriter_delay to be quick.
package KnownLoad;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use SweepTest;

our @EXPORT = qw(publish_allocations ten_passes watched_stall);

# Wait until pg_stat_bgwriter has all allocations so far.  That takes two of the
# background writer's rounds, as the first may have begun before the last one.
sub publish_allocations
{
	my ($node) = @_;

	for (1, 2)
	{
		my $before = $node->safe_psql('postgres', 'SELECT buffers_alloc FROM pg_stat_bgwriter');

		$node->safe_psql('postgres', 'SELECT probe_sweep(1)');
		wait_for($node, "SELECT buffers_alloc > $before FROM pg_stat_bgwriter");
	}
	return;
}

# Take the hand ten times round, at two ticks for each allocation.
sub ten_passes
{
	my ($node) = @_;

	$node->safe_psql(
		'postgres', q{
SET clocksweep_batch.max_sweep_ticks = 0;
SELECT probe_set_usage(1), probe_sweep(buffers) FROM clocksweep_batch_clock, generate_series(1, 5)});
	publish_allocations($node);
	return;
}

# Stall the server's own sweep once, and have the advisor see it.  It would take
# pages that are new to it for evictions, so it first catches up with the pool,
# as it does after a reset.  Then it sees the whole search in one round.
sub watched_stall
{
	my ($node) = @_;
	my $buffers = $node->safe_psql('postgres', 'SELECT buffers FROM clocksweep_batch_clock');

	# The advisor knows that no real search gets past an empty buffer.
	sparse_table($node, $buffers, 'filler');
	$node->safe_psql('postgres',
		"SELECT probe_set_usage(0), probe_read('filler', ARRAY(SELECT generate_series(0, $buffers - 1)))");

	$node->safe_psql(
		'postgres', q{
SELECT clocksweep_batch_reset_advice(), await_round(pid), await_round(pid),
       pause_worker(pid), probe_set_usage(5), probe_sweep(1), resume_worker(pid), await_round(pid)
FROM pg_stat_activity WHERE backend_type = 'clocksweep_batch advisor'});
	return;
}

1;
