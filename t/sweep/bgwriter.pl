# The background writer is told the truth, also while the sweeps are switched.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $node = start_node(
	'main', conf => qq{$SMALL_POOL
bgwriter_delay = 10ms
bgwriter_lru_maxpages = 1000
checkpoint_timeout = 1h
});
$node->safe_psql(
	'postgres', q{
CREATE TABLE pages (id int, filler char(500)) WITH (fillfactor = 10);
INSERT INTO pages SELECT id, '' FROM generate_series(1, 8000) id;
VACUUM FREEZE pages;
CHECKPOINT});

# A crash zeroes the server's statistics and ours at the same moment.
$node->stop('immediate');
$node->start;
$node->safe_psql('postgres', 'SELECT probe_set_usage(0), probe_sweep(50000)');

# Each buffer has come from the freelist once, if there is one, and all others
# from the sweep.
my $from_freelist = has_freelist() ? 'buffers' : 0;

sub all_reported
{
	my ($before_reset) = @_;

	return $node->poll_query_until(
		'postgres', qq{
SELECT buffers_alloc = $from_freelist + $before_reset + allocations
FROM pg_stat_bgwriter, clocksweep_batch_status});
}

ok(all_reported(0), 'buffers_alloc counts the freelist and the sweep');
is( status($node, "probe_reported_hand() - ($HAND)"),
	5003,
	'the writer sees our hand, plus one pass for switching it on');

my $before = status($node, 'allocations');
$node->safe_psql('postgres', 'SELECT count(*) FROM pages');
cmp_ok(status($node, 'allocations') - $before,
	'<', 1000, 'a scan of 8000 pages reuses its ring');
ok(all_reported(0), 'and that is not counted');

my ($swept) = $node->safe_psql(
	'postgres', q{
SELECT probe_sweep(1000);
SELECT allocations, clocksweep_batch_reset() FROM clocksweep_batch_status}
) =~ /(\d+)\|$/;
ok(all_reported($swept), 'a reset hides no allocation from the writer');

my $update = q{
\set page random(0, 7999)
UPDATE pages SET id = id WHERE ctid >= format('(%s,0)', :page)::tid
                           AND ctid < format('(%s,0)', :page + 1)::tid;
};
my $clients = "FROM pg_stat_activity WHERE application_name = 'pgbench'";
my ($load) = start_pgbench($node, "$update SELECT probe_sweep(20)",
	'--client=2', '--rate=2000', '--time=600');
wait_for($node, "SELECT count(*) = 2 $clients");

# The watcher returns only when 20 switches have happened before its eyes.
my ($watcher, $output) =
  start_pgbench($node, 'SELECT 1 / (probe_watch_hand(20) = 0)::int', '--transactions=1');
for (my $flips = 0; $watcher->pumpable; $watcher->pump_nb)
{
	set_and_reload($node, 'clocksweep_batch.enabled', $flips++ % 2 ? 'on' : 'off');
}
ok($watcher->finish, 'while switching, the hand never goes back') or diag $$output;
is($node->safe_psql('postgres', "SELECT count(*) $clients"),
	2, 'and updates and sweeping go on');
terminate_pgbench($node, $load);

# Choosing victims evicts nothing, so only the writer can clean these pages.
for my $enabled ('off', 'on')
{
	set_and_reload($node, 'clocksweep_batch.enabled', $enabled);
	$node->safe_psql('postgres', 'CHECKPOINT; SELECT probe_set_usage(0)');
	my ($cleaned, $ticks) = split /\|/,
	  status($node, '(SELECT buffers_clean FROM pg_stat_bgwriter), ticks');
	my $all_cleaned = "SELECT buffers_clean >= $cleaned + 2000 FROM pg_stat_bgwriter";

	$node->safe_psql(
		'postgres', q{
SET enable_seqscan = off;
UPDATE pages SET id = id WHERE ctid = ANY (ARRAY(SELECT ctid FROM pages LIMIT 2000))});

	# The update has evicted catalogs.  Bring back those that our polling needs
	# while the updated pages are still in use, or it would write some itself.
	$node->safe_psql('postgres', "$all_cleaned; SELECT probe_set_usage(0), probe_sweep(100000)");
	ok($node->poll_query_until('postgres', $all_cleaned),
		"the writer cleans all 2000 updated pages with enabled = $enabled");
	is( status($node, "active, ticks > $ticks"),
		$enabled eq 'on' ? 't|t' : 'f|f',
		'and the chosen sweep does the work');
}

done_testing();
