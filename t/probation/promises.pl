# Promises 1, 3, 4, 5 and 9 hold with probation, and while it is switched.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ProbationTest;
use SweepTest;
use Test::More;

my $buffers = 5003;
my $node = start_advised_node(
	'main', conf => qq{
shared_buffers = $buffers
max_wal_senders = 0
bgwriter_delay = 10ms
bgwriter_lru_maxpages = 0
clocksweep_batch.probation = on
});
is(status($node, 'clocksweep_batch_size()'), 64, 'batching is in force');

read_pages($node, 2 * $buffers, 'i');

# Keep all buffers hot, until each has been found so twice.
my $REST_ALL = "SELECT count(probe_set_usage(5)::text || probe_sweep(1)) FROM generate_series(1, 40) \\gset\n";

$node->safe_psql('postgres', $REST_ALL);
cmp_ok(probation($node, 'proven_buffers'), '>', 0.9 * $buffers, 'a hot pool is proven');

# Promise 5
for my $bound (0, 4096)
{
	my $prepare = "$REST_ALL SET clocksweep_batch.max_sweep_ticks = $bound;";

	is( $node->safe_psql(
			'postgres', qq{$prepare
SELECT bool_and(victim IN (1, 64, 5003)), count(*)
FROM (SELECT probe_pin_all('{1,64,5003}'), probe_victims(200) victims, probe_unpin_all()) v,
     unnest(victims) victim}),
		't|200',
		"bound $bound: only unpinned buffers are victims");
	is( $node->safe_psql(
			'postgres', qq{$prepare
SELECT probe_pin_all('{2500}'), probe_victims(1), probe_unpin_all()}),
		'|{2500}|',
		"bound $bound: the only one is found, though it rests");

	my (undef, $out, $err) = $node->psql(
		'postgres', qq{$prepare
PREPARE unpin AS SELECT probe_unpin_all();
EXECUTE unpin;
SELECT probe_pin_all('{}'), probe_sweep(1);
EXECUTE unpin;
SELECT 'recovered', probe_sweep(1)}, on_error_stop => 0);
	like("$err $out", qr/ERROR:  no unpinned buffers available.*recovered/s,
		"bound $bound: with all pinned, the search gives up");
}
ticks_add_up($node, 'after those searches');

# Switching
$node->safe_psql('postgres', $REST_ALL);
set_and_reload($node, 'clocksweep_batch.probation', 'off');
is(probation($node, 'in_use, proven_buffers'), 'f|0', 'switching off leaves no page proven');
nothing_rests($node, 'at once');

set_and_reload($node, 'clocksweep_batch.probation', 'on');

# With the counts left at 5, a new session's first search would prove pages afresh.
$node->safe_psql('postgres', $REST_ALL . 'SELECT probe_set_usage(0)');
set_and_reload($node, 'clocksweep_batch.probation', $_) for qw(off on);
cmp_ok(probation($node, 'proven_buffers'), '<', 0.05 * $buffers, 'switching on trusts nothing from before');

# Promises 1 and 4.  The watcher returns once it has seen the sweeps change
# places six times, and its query fails if the hand went back.
my ($load) = start_pgbench(
	$node, random_settings(0, 200) . q{
SELECT probe_read('pages', ARRAY(SELECT (20000 ^ random())::int FROM generate_series(1, 100)));
}, '--client=3', '--rate=500', '--time=600');
my ($watcher, $output) =
  start_pgbench($node, 'SELECT 1 / (probe_watch_hand(6) = 0)::int', '--transactions=1');
my $switches = probation($node, 'switches');
for (my $flips = 0; $watcher->pumpable; $watcher->pump_nb)
{
	set_and_reload($node, 'clocksweep_batch.enabled', $flips++ % 2 ? 'on' : 'off');
	set_and_reload($node, 'clocksweep_batch.probation', $_) for qw(off on);
}
ok($watcher->finish, 'while switching, the hand never goes back') or diag $$output;
cmp_ok(probation($node, 'switches'), '>=', $switches + 6, 'and probation came and went');
is($node->safe_psql('postgres', "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'"),
	3, 'under load');
terminate_pgbench($node, $load);
set_and_reload($node, 'clocksweep_batch.enabled', 'on');
ticks_add_up($node, 'after switches at all batch sizes');

# Promise 9.  With every buffer due and hot, each tick is a look.
sub longest_search
{
	my ($bound, $prepare) = @_;

	return $node->safe_psql(
		'postgres', qq{
SET clocksweep_batch.max_sweep_ticks = $bound;
PREPARE longest AS SELECT longest_sweep FROM clocksweep_batch_clock;
EXECUTE longest \\gset
$prepare
SELECT probe_set_usage(5), clocksweep_batch_reset_counters(), probe_sweep(1) \\gset
EXECUTE longest});
}

# Looks at pinned buffers leave each of them due in the next pass.
my $ALL_DUE = q{
SET clocksweep_batch.max_sweep_ticks = 0;
SELECT probe_set_usage(0), probe_sweep(50000), probe_pin_all('{1}'), probe_sweep(200), probe_unpin_all() \gset
};

cmp_ok(longest_search(0, ''), '>', $buffers, 'with no bound, a search goes all the way round');
for my $bound (1, 2, 400, 4096)
{
	cmp_ok(longest_search($bound, "$ALL_DUE SET clocksweep_batch.max_sweep_ticks = $bound;"),
		'<=', $bound, "looks count towards a bound of $bound");
	cmp_ok(longest_search($bound, $REST_ALL), '<=', 4 * $bound + 65, 'and ticks with no look are bounded too');
}
is($node->safe_psql('postgres', 'SELECT stalls FROM clocksweep_batch_stalls'), 0, 'so none is a stall');

# Promises 3 and 4.  A crash zeroes the server's statistics and ours together.
$node->append_conf('postgresql.conf', 'bgwriter_lru_maxpages = 1000');
$node->stop('immediate');
$node->start;
$node->safe_psql('postgres', 'SELECT probe_set_usage(0)');
{
	local $ENV{PGOPTIONS} = '-c clocksweep_batch.adaptive=off';
	run_pgbench($node, "SELECT probe_read('pages', ARRAY[(20000 ^ random())::int])", '--transactions=6400');
}
is(status($node, "($HAND) / claims >= 32, (SELECT in_use FROM clocksweep_batch_probation)"),
	't|t', 'claims are large though each transaction misses at most once');

# Up to 18, each buffer has first come from the freelist.
my $from_freelist = has_freelist() ? $buffers : 0;
ok( $node->poll_query_until(
		'postgres', qq{
SELECT buffers_alloc = $from_freelist + allocations FROM pg_stat_bgwriter, clocksweep_batch_status}),
	'buffers_alloc counts allocations, and not the ticks that they took');

# Choosing victims evicts nothing, so only the writer can clean these pages.
# Our polling would write some, if it had to read its catalogs afterwards.
my $all_cleaned = 'SELECT buffers_clean >= 2000 FROM pg_stat_bgwriter';
$node->safe_psql('postgres', "SELECT add_pages('log', 2000)");
$node->safe_psql('postgres', "$all_cleaned; SELECT probe_set_usage(0), probe_sweep(100000)");
ok($node->poll_query_until('postgres', $all_cleaned), 'the writer cleans ahead of the hand');

done_testing();
