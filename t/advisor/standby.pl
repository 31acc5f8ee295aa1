# On a standby the forecast is as good for queries, and does not take the pages
# that replay restores for reads.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ReplayTest;
use SweepTest;
use Test::More;

my $pages = 3000;
my $primary = start_advised_node('primary', either => 1, tables => { scanned => 0.44 * $POOL }, init => [ allows_streaming => 1 ]);
my $standby = start_replaying_standby($primary, $pages);

my $result = observe($standby, steady('random() * 10000', 25_000, 20_000));
near(row_of($result, $_)->{reads}, 20_000 * (1 - $_ / 5), 3, "queries, at $_") for 0.5, 1, 2;
near(row_of($result, 1)->{observed_reads}, $result->{reads}, 1, 'observed_reads');
is(caveats($result), 'none', 'there is no caveat');
near(
	$standby->safe_psql('postgres',
		"SELECT reads_saved FROM clocksweep_batch_relations WHERE relation = 'pages'::regclass AND size_factor = 2"),
	20_000 / 5, 10, "the table's own saving");

my $round = reading(2000, 'random() * 3400') . "SELECT count(*) FROM scanned \\gset\n";
my $scans = { warm_up => $round x 15, load => $round x 10 };
right_or_says(measure($standby, $scans), true_reads($standby, $scans, 0.5, 2), undef, 'look-ups and scans');
measure($standby, { load => '' });

# After a checkpoint, the first update of each page logs all of it.
my $updates = on_primary('CHECKPOINT') . replaying($pages, 'i');
$result = observe($standby, { warm_up => connect_to($primary) . $updates, load => $updates x 3 });
cmp_ok($result->{reads}, '<', $pages / 4, 'replay of whole pages reads next to nothing');
right_or_says($result, { map { $_ => $result->{reads} } 1, 2 }, 'replay|too_few_samples', 'replay');

# A pool that holds the table sees only hits, which a smaller one would not read.
my $replay = { warm_up => connect_to($primary) . $updates, load => $updates x 2, buffers => 2 * $POOL };
right_or_says(measure($standby, $replay), true_reads($standby, $replay, 0.5), 'replay', 'replay of resident pages');

# Replay finds a resident page by a path that raises no count.
my $inserts = on_primary('INSERT INTO indexed SELECT md5(random()::text) FROM generate_series(1, 100)') . "SELECT next_round() \\gset\n";
$primary->safe_psql(
	'postgres', q{
SET synchronous_commit = local;
CREATE TABLE indexed AS SELECT md5(g::text) AS key FROM generate_series(1, 100000) g;
CREATE INDEX ON indexed (key) WITH (fillfactor = 45);
ALTER SYSTEM SET full_page_writes = off;
SELECT pg_reload_conf();
CHECKPOINT});

# The startup process reports its reads when it replays a checkpoint, and on 15 never.
my $report = on_primary('CHECKPOINT') . $inserts;
$replay = {
	warm_up => connect_to($primary) . $inserts x 60 . $report,
	load => ($inserts . reading(50, 'i')) x 40 . $report
};
$result = measure($standby, $replay);
cmp_ok(true_reads($standby, $replay, 0.5)->{0.5}, '>', $result->{reads} + 1000, 'half the pool reads pages for replay')
  if server_major() >= 16;
is(row_of($result, 0.5)->{caveat_code}, 'replay', 'which the forecast admits that it cannot tell');

done_testing();
