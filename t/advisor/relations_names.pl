# Which relations the view and the report list, and what they call them.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use RelationsTest;
use ReportTest;
use SweepTest;
use Test::More;

need_module($_) for qw(pg_prewarm test_advisor);
my $node = start_reported_node(
	'main',
	either => 1,
	tables => { hot => $POOL, map { $_ => 300 } qw(truncated rewritten dropped) },
	conf => "allow_in_place_tablespaces = on\nclocksweep_batch.enabled = off\nmax_locks_per_transaction = 256");

# Push everything out of the pool, and count what then happens.
sub afresh
{
	return run_load($node,
		reading(7 * $POOL, '50000 + i') . "$SETTLE SELECT clocksweep_batch_reset_advice(), next_round();\n@_");
}

sub listed
{
	my ($columns, $condition) = @_;

	return $node->safe_psql('postgres',
		"SELECT $columns FROM clocksweep_batch_relations WHERE size_factor = 2 AND ($condition)") =~ s/\n/ /gr;
}

$node->safe_psql(
	'postgres', q{
CREATE EXTENSION pg_prewarm;
CREATE DATABASE "other db";
CREATE TABLESPACE space LOCATION '';
CREATE TABLE spaced TABLESPACE space AS SELECT string_agg(md5(i::text), '') FROM generate_series(1, 1000) i;
VACUUM spaced;
SELECT format('CREATE TABLE small%s AS SELECT 1', i) FROM generate_series(1, 120) i \gexec});
my $toast = $node->safe_psql('postgres', "SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'spaced'");

afresh(qq{SELECT pg_prewarm('spaced', fork => f) FROM unnest('{main,fsm,vm}'::text[]) f;
SELECT pg_prewarm(r) FROM unnest('{pg_proc,pg_shdescription,$toast}'::regclass[]) r;});
is(listed('pages_in, buffers', "relation = 'spaced'::regclass"), '5|5', 'forks count with their relation, in any tablespace');
is(listed('database, relfilenode = pg_relation_filenode(relation)', "relation = '$_->[0]'::regclass"), "$_->[1]|t", "$_->[2] is named")
  for [ 'pg_proc', 'postgres', 'a mapped catalog' ], [ 'pg_shdescription', '', 'a shared one' ], [ $toast, 'postgres', 'a TOAST table' ];

my @changed = qw(truncated rewritten dropped);
my $files = $node->safe_psql('postgres', "SELECT array_agg(pg_relation_filenode(r)) FROM unnest('{@{[ join ',', @changed ]}}'::regclass[]) r");
afresh((map { reading(300, 'i', $_) } @changed),
	"TRUNCATE truncated; VACUUM FULL rewritten; DROP TABLE dropped; INSERT INTO truncated DEFAULT VALUES;");
is(listed('relation, pages_in', "relfilenode = ANY ('$files')"), '|300 |300 |300', 'a file that is gone keeps its counts');
is(listed('relation, pages_in', "relation::text ~ 'truncated|rewritten'"), 'truncated|1', 'and its successor has none of them');

afresh("SELECT pg_prewarm('small' || i) FROM generate_series(1, 120) i;", reading(300, 'i', 'hot'));
is(listed('count(*), count(relfilenode)', 'true'), '101|100', 'a hundred relations are listed, and the others');
is(listed('relation, pages_in', 'pages_in >= 300'), 'hot|300', 'among them one that came late');
is(listed('count(*)', "relfilenode = ANY ('$files')"), 0, 'but none from before the reset');

# Both of these go through a ring, and have the worker make rounds meanwhile.
my $in_step = "WHERE i % 500 > 0 OR next_round()::text = ''";
my $scan = "SELECT count(*) FROM large $in_step;";
my $create = "CREATE UNLOGGED TABLE NAME WITH (fillfactor = 10) AS
	SELECT i, repeat('x', 500) FROM generate_series(1, 5 * $POOL) i $in_step;";
run_load($node, ($create =~ s/NAME/large/r) . 'VACUUM large;');
afresh(reading(2 * $POOL, 'random() * 10000'), $scan x 3, $create =~ s/NAME/copied/r);
is(listed('relation', 'scanned'), 'large', 'a table that rings read is scanned, and not one that they write');
near(listed('pages_in', 'scanned'), 15 * $POOL, 5, 'its pages_in');

afresh(reading(2 * $POOL, 'random() * 10000'), "SELECT count(*) FROM (SELECT FROM large $in_step LIMIT 9000) AS s;");
is(listed('relation, caveat_code', "relation::text = 'pages' AND caveat_code ~ 'ring_reads|unseen_reads'"),
	'', "another table's unfinished scans are no caveat");

$node->safe_psql('other db', 'CREATE TABLE gone AS SELECT 1');
my $gone = $node->safe_psql('other db', "SELECT pg_relation_filenode('gone')");
run_load($node, 'SELECT next_round(), next_round();');
is(listed('database, relation', "relfilenode = $gone"), 'other db|', "another database's relation has no name");
$node->safe_psql('postgres', 'DROP DATABASE "other db"');
is(listed('database, relation', "relfilenode = $gone"), '|', 'nor has a database that is gone');
$node->safe_psql('postgres', 'CREATE DATABASE "other db"');

my $odd = qq{"a ""b\\\nNext: c"};
$node->safe_psql('postgres', "ALTER TABLE hot RENAME TO $odd");
my $load = mixing($odd => 0.9 * $POOL, pages => 3 * $POOL);
run_load($node, in_steps(15 * $POOL, $load));
run_load($node,
	"SELECT clocksweep_batch_reset_advice(), next_round();" . in_steps(15 * $POOL, $load) . reading(20, 'i', 'large'));
is(listed('relation, caveat_code', "relation::text IN ('pages', 'large')"), 'pages| large|too_few_samples',
	'a row with few samples says so');

# This is the lock that VACUUM FULL holds.
my $locker = $node->background_psql('postgres');
$locker->query_safe("BEGIN; LOCK pages, $odd");
{
	local $ENV{PGOPTIONS} = '-c lock_timeout=1s';
	is(listed('count(relation)', 'pages_in > 1000'), 2, "the view waits for no relation's lock");

	my $output = report($node, @DEAR)->{output};
	my $escaped = quotemeta 'public.U&"a ""b\005C\000ANext: c"';
	like($output, qr/^ +by \d+ MB +by probation .*\n +\d+ +-\d+  public\.pages\n +\d+ +\d+  $escaped\n/m,
		'nor does the report, which lists the gainers in order, each on one line');
}
$locker->quit;

my $ask = 'SELECT clocksweep_batch_report(cached_ms => 0, min_saved_ms => 0%s)';
like(
	$node->safe_psql('other db', 'CREATE EXTENSION clocksweep_batch;' . sprintf $ask, ''),
	qr/ \d+  relfilenode \d+; for its name, connect to database postgres\b/m,
	'it says where to find the names that it cannot see');

my ($since) = forecast($node, 'since');
run_load($node, 'SELECT clocksweep_batch_reset_advice(), next_round();' . in_steps(3 * $POOL, $load));
like(
	$node->safe_psql('postgres', sprintf $ask, ", period => now() - '$since' - interval '0.1 s'"),
	qr/reads saved since .*, not in this window$/m,
	'it says if its window began before the reset');

# The report names tables, where the view has files.  No partition by itself has
# enough samples, or brings in as many pages as the small table.
$node->safe_psql(
	'postgres', q{
CREATE TABLE parts (i int, pad text) PARTITION BY LIST (i);
CREATE TABLE middle PARTITION OF parts DEFAULT PARTITION BY LIST (i);
SELECT format('CREATE UNLOGGED TABLE part%s PARTITION OF middle FOR VALUES IN (%1$s) WITH (fillfactor = 10)', i)
FROM generate_series(0, 511) i \gexec
INSERT INTO parts SELECT i % 512, repeat('x', 500) FROM generate_series(1, 512 * 6) i;
CREATE UNLOGGED TABLE toasted (pad text);
ALTER TABLE toasted ALTER pad SET STORAGE EXTERNAL;
INSERT INTO toasted SELECT repeat('x', 8192 * 300)});
sparse_table($node, 300, $_) for qw(little vacuumed);
$toast = $node->safe_psql('postgres', "SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'toasted'");
$load = qq{CASE WHEN i % 10 < 3 THEN @{[ mixing(little => 300, $toast => 300, vacuumed => 300) ]}
	ELSE probe_read(('part' || floor(random() * 512))::regclass, ARRAY[floor(random() * 6)::int]) END};
run_load($node, in_steps(20 * $POOL, $load) . "$SETTLE SELECT clocksweep_batch_reset_advice(), next_round();"
	  . in_steps(15 * $POOL, $load) . 'VACUUM FULL vacuumed;');

# On 15, the reads of VACUUM FULL can put a caveat after each name.
my $output = report($node, @DEAR, 'min_percent=30')->{output};
like($output, qr/reads saved .*\n[ \d-]+public\.parts\s/, 'a partitioned table is named as one, and first');
like($output, qr/\d  public\.toasted\s/, 'TOAST counts as its table');
like($output, qr/\d  files that are gone/, 'and a table that was rewritten leaves a line');

# Temporary tables number their files apart, so one can have another's number by
# chance.  The server's own look-up fails then, before some minor releases.
is( $node->safe_psql(
		'postgres', q{
BEGIN;
CREATE TEMP TABLE twin ();
UPDATE pg_class SET relfilenode = pg_relation_filenode('little') WHERE oid = 'twin'::regclass;
SELECT DISTINCT relation FROM clocksweep_batch_relations WHERE relfilenode = pg_relation_filenode('little');
SELECT count(*) > 0 FROM clocksweep_batch_report();
ROLLBACK}),
	"little\nt",
	'a temporary table with the same relfilenode does not disturb them');

# The table alone: each of the first twenty relations has a hundredth of the misses,
# and the next comes only at the end.  The others have three each.
restart_with($node, "shared_preload_libraries = ''");
is( $node->safe_psql(
		'postgres', q{
CREATE SCHEMA alone;
CREATE EXTENSION test_advisor SCHEMA alone;
SELECT bool_and(misses BETWEEN 0.99 * 3750 AND 3750) FILTER (WHERE file <= 20),
       bool_and(misses BETWEEN 950 AND 1000) FILTER (WHERE file = 21),
       count(*) FILTER (WHERE file <= 21), bool_and(misses <= 3) FILTER (WHERE file > 21)
FROM alone.count_relations(ARRAY(
    SELECT CASE WHEN i % 5 = 0 THEN 1 + i / 5 % 20 WHEN i >= 370000 AND i % 5 = 1 THEN 21 ELSE 100 + i % 125000 END
    FROM generate_series(0, 374999) i))}),
	't|t|21|t',
	'among 100,000 relations the heavy ones are found, and none has the counts of one that it displaced');

done_testing();
