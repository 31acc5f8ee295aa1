# The history has what the forecast and the sweep count, interval by interval.
# t/report/verdict_rules.pl follows it over eight days.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

need_module('fake_clock');
my $node = start_advised_node('main', tables => { large => 3 * $POOL },
	conf => "track_io_timing = on\nbgwriter_delay = 10ms");
{
	local $ENV{LD_PRELOAD} = join ' ', $ENV{LD_PRELOAD} // (), pg_config('--pkglibdir') . '/fake_clock.so';
	$node->restart;
}
worker_pid($node);
my $uniform = 'random() * 10000';

sub history
{
	my ($columns, $factor) = @_;

	return split /\|/, $node->safe_psql(
		'postgres', qq{
SELECT $columns FROM clocksweep_batch_history
WHERE size_factor = @{[ $factor // 1 ]}
  AND started > (SELECT min(since) FROM clocksweep_batch_forecast) - interval '0.1 s'});
}

$node->safe_psql('postgres', reading(25_000, $uniform) . $SETTLE . 'SELECT clocksweep_batch_reset_counters()');
my $result = observe($node, { load => reading(10_000, $uniform) . "SELECT count(*) AS n FROM large \\gset\n" });
for my $factor (0.5, 2)
{
	my @columns = qw(reads reads_with_probation observed_reads);
	my @sums = history(join(', ', map { "sum($_)" } @columns), $factor);

	near($sums[$_], row_of($result, $factor)->{ $columns[$_] }, 2, "at $factor, $columns[$_] add up to the forecast's") for 0 .. 2;
}
my ($ring_reads) = history('coalesce(sum(ring_reads), -1)');
near($ring_reads, server_major() >= 16 ? 3 * $POOL : -1, 1, "ring_reads has the scan's, where the server counts them");

my @counters = split /\|/, status($node, 'allocations, claims');
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset_counters()');
my @sums = history('sum(allocations), sum(hand_writes)');
near($sums[$_], $counters[$_], 3, "a count of our sweep's survives its reset") for 0, 1;

set_and_reload($node, 'clocksweep_batch.enabled', 'off');
my $ticks = $node->safe_psql('postgres', 'SELECT ticks FROM clocksweep_batch_reset_advice(), clocksweep_batch_clock');
$node->safe_psql('postgres', 'SELECT probe_sweep(20000)');
wait_for($node, 'SELECT sum(allocations) >= 20000 FROM (SELECT * FROM clocksweep_batch_history
	WHERE size_factor = 1 ORDER BY started DESC LIMIT 2) AS latest');
near((history('sum(hand_writes)'))[0], $node->safe_psql('postgres', "SELECT ticks - $ticks FROM clocksweep_batch_clock"),
	3, "the server's own sweep writes its hand at each tick");

is( $node->safe_psql(
		'postgres', q{
SELECT count(*) >= 3, bool_and(abs(extract(epoch FROM next - started) - seconds) < 0.001), min(caveat_code)
FROM (SELECT *, lead(started) OVER (ORDER BY started) AS next FROM clocksweep_batch_history WHERE size_factor = 4) AS h}),
	't|t|learning',
	'resets have begun intervals and erased none, and each begins where the last one ends');

# A procedure reports its reads only as it ends, however often it commits.  The
# resets end intervals, as ten seconds would.
set_and_reload($node, 'clocksweep_batch.enabled', 'on');
my $caveats = $node->safe_psql(
	'postgres', qq{
SELECT now() AS began FROM clocksweep_batch_reset_advice(), next_round() \\gset
DO \$\$ BEGIN FOR part IN 1 .. 3 LOOP
	@{[ reading(3000, $uniform) =~ s/^SELECT/PERFORM/r ]}
	COMMIT;
	IF part < 3 THEN PERFORM clocksweep_batch_reset_advice(), next_round(); END IF;
END LOOP; END \$\$;
$SETTLE
SELECT coalesce(caveat_code, 'none') FROM clocksweep_batch_history
WHERE size_factor = 1 AND started > :'began' AND (allocations > 1000 OR observed_reads > 1000) ORDER BY started});
like($caveats, qr/\A(?:statistics_late\n){2,}unseen_reads\z/, "each interval of a procedure has a caveat");

# The rate of a period that is over, and the length of the history
my $figures = q{
SELECT (SELECT round(sum(observed_reads) / sum(seconds)) FROM
            (SELECT * FROM clocksweep_batch_history WHERE size_factor = 1 ORDER BY started LIMIT 2) AS h),
       round(extract(epoch FROM clock_timestamp() - min(started)) - sum(seconds)),
       (SELECT verdict FROM clocksweep_batch_verdicts(cached_ms => 0, min_saved_ms => 0) WHERE topic = 'pool')
FROM clocksweep_batch_history WHERE size_factor = 1};
observe($node, steady($uniform, 25_000, 10_000));
my $before = $node->safe_psql('postgres', $figures);
like($before, qr/^\d+\|0\|grow$/, 'the history ends at the present time');
append_to_file($node->data_dir . '/clock_is_back', '');
cmp_ok($node->safe_psql('postgres', 'SELECT extract(epoch FROM now())'), '<', time - 3000, 'the wall clock is set back');
is($node->safe_psql('postgres', $figures), $before, 'which changes no rate and no verdict');

done_testing();
