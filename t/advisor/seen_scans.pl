# The executor's hooks report each sequential scan of a heap that ran to its
# end, once, and no other scan.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

need_module('pg_stat_statements');
my $node = start_node('main', either => 1, conf => q{
shared_buffers = 400
clocksweep_batch.advisor = on
parallel_setup_cost = 0
parallel_tuple_cost = 0
min_parallel_table_scan_size = 0
max_parallel_workers_per_gather = 0
enable_material = off
enable_hashjoin = off
enable_mergejoin = off
jit = off
});

# Each row takes a page.  A table of over 100 pages is scanned through a ring,
# and one of over 50 would be in half the pool.
my $rows = "SELECT i, repeat('x', 500) FROM generate_series";
$node->safe_psql('postgres', qq{
CREATE ACCESS METHOD other TYPE TABLE HANDLER other_table_method;
CREATE TABLE big WITH (fillfactor = 10) AS $rows(1, 200) i;
CREATE TABLE medium WITH (fillfactor = 10) AS $rows(1, 51) i;
CREATE TABLE small WITH (fillfactor = 10) AS $rows(1, 50) i;
CREATE TABLE foreign_method USING other AS SELECT generate_series(1, 50000);
CREATE TABLE emptied WITH (fillfactor = 10) AS TABLE big;
DELETE FROM emptied;
CREATE TABLE parent (LIKE big) PARTITION BY RANGE (i);
CREATE TABLE low PARTITION OF parent FOR VALUES FROM (1) TO (101) WITH (fillfactor = 10);
CREATE TABLE high PARTITION OF parent DEFAULT WITH (fillfactor = 10);
INSERT INTO parent TABLE big;
ANALYZE});

my $parallel = 'SET max_parallel_workers_per_gather = 2; SET seq_page_cost = 0;';
my $count = 'SELECT count(*) FROM big';
my $cursor = 'BEGIN; DECLARE c SCROLL CURSOR FOR TABLE big;';

# What it is, its SQL, and the scans that are reported
my @cases = (
	[ 'a scan', $count, 'big 1' ],
	[ 'of a table that only a smaller pool gives a ring', 'TABLE medium', 'medium 1' ],
	[ 'of one that no model does', 'TABLE small', '' ],
	[ 'of one with no visible row', 'TABLE emptied', 'emptied 1' ],
	[ 'by an update', 'UPDATE big SET i = 0 WHERE i < 0', 'big 1' ],
	[ 'by a WITH that runs last', 'WITH u AS (DELETE FROM big WHERE i < 0) SELECT', 'big 1' ],
	[ 'in a function', "DO 'BEGIN PERFORM count(*) FROM big; END'", 'big 1' ],
	[ 'a self-join', 'SET enable_hashjoin = on; SELECT FROM big a JOIN big b USING (i)', 'big 2' ],
	[ 'a LIMIT that cuts it short', 'TABLE big LIMIT 199', '' ],
	[ 'one that does not', 'TABLE big LIMIT 201', 'big 1' ],
	[ 'one that never starts it', 'TABLE big LIMIT 0', '' ],
	[ 'an EXISTS that finds a row', 'SELECT EXISTS (TABLE big)', '' ],
	[ 'one that finds none', 'SELECT EXISTS (SELECT FROM big WHERE i < 0)', 'big 1' ],
	[ 'rescans', 'SELECT (SELECT count(*) FROM big WHERE i > g) FROM generate_series(1, 7) g', 'big 7' ],
	[ 'some of which are cut short',
		"SELECT (SELECT i FROM big WHERE i = g LIMIT 1) FROM unnest('{0,5,0,0,5}'::int[]) g", 'big 3' ],
	[ 'some of which never start',
		"SELECT (SELECT count(*) FROM big WHERE g > 0) FROM unnest('{0,1,0,0,1,0}'::int[]) g", 'big 2' ],
	[ 'a subplan that the plan has twice',
		'SET enable_seqscan = off; SELECT (SELECT relname FROM pg_class WHERE oid = (SELECT count(*) FROM big WHERE i > g)::oid) FROM generate_series(1, 3) g',
		'big 3' ],
	[ 'a parallel scan', $parallel . "$count;" x 10, 'big 10' ],
	[ 'without its leader', "$parallel SET parallel_leader_participation = off; $count", 'big 1' ],
	[ 'without its workers', "$parallel SET max_parallel_workers = 0; $count", 'big 1' ],
	[ 'that is cut short',
		"$parallel SET parallel_leader_participation = off; SELECT i, repeat(repeat, 200) FROM big WHERE md5(repeat) > '' LIMIT 1", '' ],
	[ 'that is rescanned', "$parallel SELECT * FROM (VALUES (1), (2), (3)) v LEFT JOIN ($count) c ON true", 'big 3' ],
	[ 'a cursor that is closed early', "$cursor MOVE 100 c; COMMIT", '' ],
	[ 'that runs back off the start', "$cursor MOVE 5 c; MOVE BACKWARD 9 c; COMMIT", '' ],
	[ 'that is rewound', "$cursor MOVE ALL c; MOVE ABSOLUTE 0 c; MOVE ALL c; COMMIT", 'big 2' ],
	[ 'that is held', 'DECLARE c CURSOR WITH HOLD FOR TABLE big; MOVE ALL c', 'big 1' ],
	[ 'an error, and then a scan',
		"DO 'BEGIN PERFORM 1 / (100 - i) FROM big; EXCEPTION WHEN division_by_zero THEN PERFORM FROM medium; END'",
		'medium 1' ],
	[ 'a cursor that is rolled back', "$cursor MOVE 5 c; ROLLBACK", '' ],
	[ 'partitions', 'TABLE parent', 'high 1, low 1' ],
	[ 'one of which is pruned', 'SELECT FROM parent WHERE i > (SELECT 150)', 'high 1' ],
	[ 'in parallel', "$parallel SELECT count(*) FROM parent", 'high 1, low 1' ],
	[ 'EXPLAIN alone', "$parallel EXPLAIN $count", '' ],
	[ 'EXPLAIN ANALYZE', "EXPLAIN ANALYZE $count", 'big 1' ],
	[ 'a temporary table', 'CREATE TEMP TABLE t (LIKE big) WITH (fillfactor = 10);' . "INSERT INTO t $rows(1, 200) i; TABLE t", '' ],
	[ 'another access method', 'TABLE foreign_method', '' ]);

sub scans_by
{
	my ($sql) = @_;
	my $output = $node->safe_psql('postgres', qq{
SELECT json_object_agg(oid, queued_scans(relfilenode)) AS before FROM pg_class WHERE oid >= 16384 \\gset
$sql;
RESET max_parallel_workers_per_gather;
SELECT '=' || coalesce(string_agg(relname || ' ' || n, ', ' ORDER BY relname), '')
FROM pg_class, LATERAL (SELECT queued_scans(relfilenode) - coalesce((:'before'::json ->> oid::text)::int, 0) AS n) AS s
WHERE oid >= 16384 AND n > 0});

	return $output =~ s/.*^=//msr;
}

for (@cases)
{
	my ($name, $sql, $expected) = @$_;

	is(scans_by($sql), $expected, $name);
	like($node->safe_psql('postgres', $sql =~ s/SELECT/EXPLAIN SELECT/r), qr/Parallel/, 'whose plan is parallel')
	  if $sql =~ /^\Q$parallel\E/ && $sql !~ /EXPLAIN/;
}

for my $libraries ('pg_stat_statements, clocksweep_batch', 'clocksweep_batch, pg_stat_statements')
{
	restart_with($node, "shared_preload_libraries = '$libraries'");
	$node->safe_psql('postgres', 'CREATE EXTENSION IF NOT EXISTS pg_stat_statements; SELECT pg_stat_statements_reset()');
	is(scans_by($count), 'big 1', "$libraries: we see a scan");
	is($node->safe_psql('postgres', "SELECT calls, total_exec_time > 0 FROM pg_stat_statements WHERE query = '$count'"),
		'1|t', 'and so does the other library');
}

set_and_reload($node, 'clocksweep_batch.advisor', 'off');
is(scans_by($count), '', 'with the advisor and probation off, no scan is watched');

done_testing();
