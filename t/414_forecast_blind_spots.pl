# Loads that mislead the models or the server's statistics.  The forecast and
# the verdicts are right about them, or say why not.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

my $small = 0.19 * $POOL;
my $node = start_advised_node('main', conf => "track_io_timing = on\ntemp_buffers = 100");
my $uniform = 'random() * 10000';
my $learn = reading(6 * $POOL, '50000 + i');

sub pool_verdict
{
	my ($arguments) = @_;

	return $node->safe_psql('postgres',
		"SELECT verdict || ': ' || reason FROM clocksweep_batch_verdicts($arguments) WHERE topic = 'pool'");
}

$node->safe_psql(
	'postgres', qq{
CREATE UNLOGGED TABLE small (LIKE log) WITH (fillfactor = 10);
SELECT add_pages('small', $small);
VACUUM FREEZE small});

# Half the pool would scan this table through a ring.
my $look_ups = reading(1000, 'random() * 2500');
my $scan = "SELECT count(*) AS n, next_round() FROM small \\gset\n";
my $result = observe($node, { warm_up => $learn . ($scan . $look_ups) x 5, load => ($scan . $look_ups) x 15 });
like(row_of($result, 0.5)->{caveat}, qr/a quarter of a smaller pool/, 'a scanned table that a smaller pool would give a ring');
is(row_of($result, 1)->{caveat_code}, undef, "is no doubt for today's");
$result = observe($node, { load => (reading($small, "random() * $small", 'small') . $look_ups) x 15 });
unlike(row_of($result, 0.5)->{caveat} // '', qr/a quarter/, 'nor is one that is only looked up');

SKIP:
{
	skip "on 15, frequent hits pass for a scan's", 4 if server_major() < 16;

	# A busy spell and a calm.  A reset ends an interval, as ten seconds would.
	my $shrink = 'min_saved_ms => 99999, shrink_hours => 0, shrink_reads => 50';
	restart_with($node, '');
	my $calm = { load => reading(5000, 'random() * 200') };
	observe($node, $calm) for 1, 2;
	like(pool_verdict("period => '1 h', $shrink"), qr/^shrink/, 'a calm needs little of the pool');
	observe($node, $_) for { load => reading(20_000, 'random() * 1500') }, $calm, $calm, $calm;
	like(pool_verdict($shrink), qr/^shrink/, 'nor does it after a busy spell');
	like(pool_verdict("period => '1 h', $shrink"), qr/^keep/, 'but a period that has the spell does');

	# The worker sees each page once, however often a smaller pool would miss it.
	restart_with($node, '');
	my $just_fits = 'random() * 900';
	$result = observe(
		$node,
		{
			warm_up => reading(5000, $just_fits),
			load => $PAUSE . unwatched(50_000, $just_fits) . "SELECT pg_sleep(1.6) \\gset\n" . $RESUME
		});
	is(row_of($result, 0.5)->{caveat_code}, 'late', 'a pause casts doubt on a smaller pool, though nothing was read');
}

# The pages of a temporary table are quick to read, and no pool would save them.
observe($node, { warm_up => $learn, load => reading(10_000, $uniform) });
SKIP:
{
	skip '15 counts and times those with all other reads', 1 if server_major() < 16;
	my $session = $node->background_psql('postgres');
	my $cost = 'SELECT sum(read_ms * observed_reads), sum(observed_reads) FROM clocksweep_batch_history WHERE size_factor = 1';

	$session->query_safe("CREATE TEMP TABLE scratch (LIKE log) WITH (fillfactor = 10); SELECT add_pages('scratch', 2000); $SETTLE");
	my (undef, $before) = split /\|/, $session->query_safe("$cost \\gset\n$SETTLE $cost");
	my (undef, $after) = split /\|/, $session->query_safe("SELECT count(*) AS n FROM scratch \\gset\n" x 10 . "$SETTLE $cost");
	$session->quit;
	cmp_ok($after - $before, '<', 100, 'scans of a temporary table count towards no read');
}

# Any read is cheap by these thresholds, if we know what it takes.
my $cheap = 'cached_ms => 5, min_saved_ms => 0';
$result = observe($node, { load => reading(10_000, $uniform) });
like(pool_verdict($cheap), qr/^keep: .* kernel's cache/, 'timed reads can be cheap');
for my $server ('off', server_major() >= 16 ? 'on' : ())
{
	set_and_reload($node, 'track_io_timing', $server);
	$result = observe($node,
		{ load => join '', map { "SET track_io_timing = $_;" . reading(5000, $uniform) . $SETTLE } qw(off on) });
	is(row_of($result, 1)->{read_ms}, undef, "with track_io_timing $server but for some sessions, a read has no time");
	like(pool_verdict($cheap), qr/^unknown: .* only some sessions/, 'and does not pass for cheap');
}

SKIP:
{
	skip '15 has no direct I/O, and no statistics of copied pages', 3 if server_major() < 16;

	fill_database($node, 'template');
	$result = observe(
		$node,
		{
			warm_up => reading(10_000, $uniform),
			load => join '',
			map { "CREATE DATABASE copy$_ TEMPLATE template; $FLUSH" . reading(5000, $uniform) } 1, 2
		});
	unlike(caveats($result), qr/statistics_late/, 'the pages that CREATE DATABASE copies are no unreported reads');

	restart_with($node, 'debug_io_direct = data');
	observe($node, steady($uniform, 20_000, 5000));
	like(pool_verdict($cheap), qr/^grow/, 'with direct I/O, no read is put down to a cache');
	restart_with($node, "debug_io_direct = ''");
}

# A queue is truncated, and some of it is refilled before the worker's next round.
for my $at_once (0, 300)
{
	my $round = qq{
SELECT add_pages('queue', 400 - $at_once) AS a, add_pages('log', 400) AS b \\gset
$PAUSE DELETE FROM queue;
VACUUM queue;
INSERT INTO queue SELECT repeat('x', 500) FROM generate_series(1, $at_once);
$RESUME $FLUSH};
	my $queue = {
		warm_up => 'DROP TABLE IF EXISTS queue; TRUNCATE log; CREATE UNLOGGED TABLE queue (LIKE log) WITH (fillfactor = 10);'
		  . $round x 20,
		load => $round x 15
	};

	right_or_says(
		measure($node, $queue, probation => 'on'),
		true_reads($node, $queue, 1, 1.25),
		$at_once ? 'dropped|unseen_reads' : 'none',
		"with probation, a queue that gets $at_once pages at once");
}

done_testing();
