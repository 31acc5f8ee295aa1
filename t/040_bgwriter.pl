# The background writer is told the truth, also while the sweeps are switched.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

my $node = start_node(
	'main', conf => qq{$SMALL_POOL
bgwriter_delay = 10ms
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

# Each buffer has come from the freelist once, and all others from the sweep.
sub all_reported
{
	my ($before_reset) = @_;

	return $node->poll_query_until(
		'postgres', qq{
SELECT buffers_alloc = buffers + $before_reset + allocations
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
my @load = map { [ start_pgbench($node, @$_) ] } (
	[ $update, '--client=2', '--time=4' ],
	[ 'SELECT probe_sweep(20)', '--rate=200', '--time=4' ],
	[ 'SELECT 1 / (probe_watch_hand(4) = 0)::int', '--transactions=1' ]);
my $flips = 0;
while ($flips < 20
	|| $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'"))
{
	set_and_reload($node, 'clocksweep_batch.enabled', $flips++ % 2 ? 'on' : 'off');
}
note "switched $flips times";
for my $name ('updates go on', 'so does sweeping', 'the hand never goes back')
{
	my ($pgbench, $output) = @{ shift @load };

	ok($pgbench->finish, "while switching, $name") or diag $$output;
}

for my $enabled ('off', 'on')
{
	set_and_reload($node, 'clocksweep_batch.enabled', $enabled);
	my ($cleaned, $ticks) = split /\|/,
	  status($node, '(SELECT buffers_clean FROM pg_stat_bgwriter), ticks');

	my $more = 0;
	for (1 .. 50)
	{
		run_pgbench($node, $update, '--transactions=2000');
		$more = $node->safe_psql('postgres',
			"SELECT buffers_clean - $cleaned FROM pg_stat_bgwriter");
		note "cleaned $more buffers";
		last if $more > 1000;
	}
	cmp_ok($more, '>', 1000, "the writer still cleans with enabled = $enabled");
	is( status($node, "active, ticks > $ticks"),
		$enabled eq 'on' ? 't|t' : 'f|f',
		'and the chosen sweep does the work');
}

done_testing();
