# Which reads count and what they are taken to cost, and the verdicts on the pool
# that follow from that on real loads.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use List::Util qw(min);
use SweepTest;
use Test::More;

my $node = start_advised_node('main', conf => "track_io_timing = on\ntemp_buffers = 100");
my $uniform = 'random() * 10000';
my $learn = reading(6 * $POOL, '50000 + i');

sub pool_verdict
{
	my ($arguments) = @_;

	return $node->safe_psql('postgres',
		"SELECT verdict || ': ' || reason FROM clocksweep_batch_verdicts($arguments) WHERE topic = 'pool'");
}

my $times =
  server_major() >= 16
  ? "SELECT sum(read_time) FROM pg_stat_io WHERE object = 'relation'"
  : 'SELECT sum(blk_read_time) FROM pg_stat_database';
my $result = observe($node, { warm_up => $RESET_STATISTICS, load => reading(5000, $uniform) });
my $share = row_of($result, 1)->{read_ms} * $result->{reads} / $node->safe_psql('postgres', $times);
ok($share > 0.7 && $share < 1.1, "read_ms accounts for $share of the server's time in reads");

# A busy spell and a calm.  A reset ends an interval, as ten seconds would.
my $shrink = 'min_saved_ms => 99999, shrink_hours => 0, shrink_reads => 50';
my $since_start = 'period => now() - pg_postmaster_start_time()';
my $calm = { load => reading(5000, 'random() * 200') };
restart_with($node, '');
observe($node, $calm) for 1, 2;
like(pool_verdict("$since_start, $shrink"), qr/^shrink/, 'a calm needs little of the pool');
observe($node, $_) for { load => reading(20_000, 'random() * 1500') }, $calm, $calm, $calm;
like(pool_verdict($shrink), qr/^shrink/, 'nor does it after a busy spell');
like(pool_verdict("$since_start, $shrink"), qr/^keep/, 'but a period that has the spell does');

# The pages of a temporary table are quick to read, and no pool would save them.
observe($node, { warm_up => $learn, load => reading(10_000, $uniform) });
SKIP:
{
	skip '15 counts and times those with all other reads', 2 if server_major() < 16;
	my $session = $node->background_psql('postgres');
	my $count = 'SELECT observed_reads FROM clocksweep_batch_forecast WHERE size_factor = 1';
	my $local = "SELECT sum(reads) FROM pg_stat_io WHERE object = 'temp relation'";

	$session->query_safe("CREATE TEMP TABLE scratch (LIKE log) WITH (fillfactor = 10); SELECT add_pages('scratch', 2000); $SETTLE");
	my $before = $session->query_safe("$count \\gset\n$SETTLE $count");
	my $after = $session->query_safe("SELECT count(*) AS n FROM scratch \\gset\n" x 10 . "$SETTLE $count");
	$session->quit;
	cmp_ok(min($before, $node->safe_psql('postgres', $local)), '>', 1000, 'both kinds of table have been read');
	cmp_ok($after - $before, '<', 100, 'scans of a temporary table count towards no read');
}

# Any read is cheap by these thresholds, if we know what it takes.
my $cheap = "$SINCE_RESET, cached_ms => 5, min_saved_ms => 0";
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

done_testing();
