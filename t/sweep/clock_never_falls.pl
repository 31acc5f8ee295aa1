# The count of the server's hand can dip, and wraps around.  The ticks of
# clocksweep_batch_clock do neither, whichever session reads them.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $buffers = 20011;
my $node = start_node('main', either => 1, conf => "$QUIET clocksweep_batch.enabled = off");

sub add_passes
{
	my ($uncounted, $counted) = @_;

	return qq{
SELECT add_servers_passes(size, $uncounted, $counted) FROM pg_shmem_allocations
WHERE name = 'Buffer Strategy Status';};
}

# Run SQL, and return the server's own count and the view's, from a new session.
sub counts_after
{
	my ($sql) = @_;

	$node->safe_psql('postgres', $sql);
	return split /\|/,
	  $node->safe_psql('postgres', 'SELECT probe_reported_hand(), ticks FROM clocksweep_batch_clock');
}

for my $preload ('clocksweep_batch', '')
{
	restart_with($node, "shared_preload_libraries = '$preload'");

	# Two passes have begun, and the processes that should count them are held up.
	my ($raw, $ticks) = counts_after('SELECT probe_set_usage(0);' . add_passes(2, 0));
	my ($dipped, $later) = counts_after("SELECT probe_sweep($buffers)");
	cmp_ok($dipped, '<', $raw, "preloading \"$preload\": the server's count dips");
	is($later, $ticks, 'but the ticks stand still');

	($raw, $ticks) = counts_after(add_passes(0, 2));
	cmp_ok(abs($ticks - $raw), '<', 100, 'and are right again once the passes are counted');

	my ($wrapped, $beyond);
	($wrapped, $beyond) = counts_after(add_passes(0, 2**30)) for 1 .. 4;
	cmp_ok($wrapped, '<', $raw + $buffers, "the server's count wraps around");
	is(int(($beyond - $ticks) / $buffers), 2**32, 'but the ticks go on');
}

done_testing();
