# Probation evicts some dirty pages early, but leaves queries no more flushes of
# WAL than stock does, and has the background writer clean them in time.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

# Nothing but a commit or a victim makes anyone write WAL.
my $node = start_advised_node(
	'main', conf => qq{$QUIET
wal_buffers = 64MB
wal_writer_delay = 10s
full_page_writes = off
enable_seqscan = off
enable_hashjoin = off
enable_mergejoin = off
});
$node->safe_psql(
	'postgres', qq{
CREATE TABLE t (id int PRIMARY KEY, pad text) WITH (fillfactor = 15);
INSERT INTO t SELECT generate_series(1, 5 * $POOL), repeat('x', 600)});

sub updating
{
	my ($rows) = @_;

	return "UPDATE t SET pad = pad WHERE id = ANY (ARRAY(SELECT ceil(random() * 5 * $POOL)::int"
	  . " FROM generate_series(1, $rows)));\n";
}

# Look-ups in an index that nearly fits teach it to evict the table's pages at once.
my $round = updating(100) . unwatched(100, "random() * 0.8 * $POOL");
my ($statistics, $writes) =
  server_major() >= 18
  ? ('io', "SELECT sum(writes) AS writes FROM pg_stat_io WHERE object = 'wal'")
  : ('wal', 'SELECT wal_write AS writes FROM pg_stat_wal');
my $job = {
	warm_up => $round x 300 . $FLUSH . "SELECT pg_stat_reset_shared('$statistics');",
	load => 'BEGIN;' . $round x 100 . 'COMMIT;',
	ask => $writes
};
my $stock = measure($node, $job, %STOCK)->{answer}{writes};
my $ours = measure($node, $job, probation => 'on', advisor => 'off')->{answer}{writes};
cmp_ok($ours, '<=', 1.5 * $stock, "a job writes WAL $ours times, and $stock on stock");

# Each time that it runs, the writer stops at its limit.
restart_with($node, "bgwriter_delay = 10s\nbgwriter_lru_maxpages = 1");
my $RUNS = q{
SELECT maxwritten_clean, extract(epoch FROM now() - pg_postmaster_start_time()) FROM pg_stat_bgwriter};
$node->safe_psql('postgres', "$round SELECT pg_sleep(0.005);" x 200);
my ($runs, $seconds) = split /\|/, $node->safe_psql('postgres', $RUNS);
cmp_ok($runs, '>', 10 + $seconds / 10, 'the writer runs more often than bgwriter_delay');

$node->safe_psql('postgres', "SELECT pg_stat_reset_shared('bgwriter'); SELECT add_pages('log', 20 * $POOL)");
($runs, $seconds) = split /\|/, $node->safe_psql('postgres', $RUNS =~ s/pg_postmaster_start_time\(\)/stats_reset/r);
cmp_ok($runs, '<=', 2 + 100 * $seconds, 'but at most every 10 ms');

done_testing();
