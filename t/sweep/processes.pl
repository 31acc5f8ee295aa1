# The sweep works in every kind of process, and at awkward moments.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepAudit;
use SweepTest;
use Test::More;

my $node = start_audited_node(
	'main',
	streaming => 1,
	conf => q{
clocksweep_batch.adaptive = off
autovacuum_naptime = 1
wal_retrieve_retry_interval = 50ms
});
$node->safe_psql(
	'postgres', q{
CREATE EXTENSION pg_prewarm;
CREATE TABLE big (id int, filler text) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO big SELECT i, repeat('x', 500) FROM generate_series(1, 2500) i;

CREATE VIEW me AS SELECT * FROM clocksweep_batch_backends WHERE pid = pg_backend_pid();

-- Sweep until a part of a batch is left, and return the process's type.
CREATE FUNCTION hold_some() RETURNS text PARALLEL SAFE LANGUAGE plpgsql AS $$
BEGIN
	LOOP
		PERFORM probe_sweep(1);
		EXIT WHEN held_buffers > 8 FROM me;
	END LOOP;
	RETURN backend_type FROM me;
END $$;

CREATE PROCEDURE commit_often() LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1..20 LOOP
		PERFORM hold_some();
		IF i % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;
		ASSERT (SELECT held_buffers = 0 AND abandoned_buffers > 0 FROM me);
	END LOOP;
END $$});

# Wait for a process of the given type to have claimed a full batch.
sub sweeps_in_batches
{
	my ($type) = @_;

	return ok(
		$node->poll_query_until(
			'postgres', qq{
SELECT count(*) > 0 FROM clocksweep_batch_backends JOIN pg_stat_activity USING (pid, backend_type)
WHERE backend_type ~ '$type' AND batch_size = 16}),
		"$type sweeps in batches");
}

is($node->psql('postgres', 'CALL commit_often()'),
	0, 'each transaction of a procedure abandons its batch');
ticks_add_up($node, 'after the procedure');

is( $node->safe_psql(
		'postgres', q{
BEGIN;
SAVEPOINT s;
SELECT hold_some();
ROLLBACK TO s;
SELECT held_buffers > 0 FROM me;
DO $$
BEGIN
	FOR i IN 1..50 LOOP
		BEGIN
			PERFORM 1 / probe_sweep(i);
		EXCEPTION WHEN division_by_zero THEN
		END;
	END LOOP;
END $$;
COMMIT}),
	"client backend\nt",
	'a batch outlasts a subtransaction');
ticks_add_up($node, 'after subtransactions');

my $in_parallel = q{
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
};
is( $node->safe_psql(
		'postgres',
		"$in_parallel SELECT count(*) FROM big WHERE id % 100 = 0 AND hold_some() = 'parallel worker'"
	),
	25,
	'parallel workers sweep');
like(
	(   $node->psql(
			'postgres',
			"$in_parallel SELECT 1 FROM big WHERE hold_some()::int = 0"))[2],
	qr/invalid input syntax.*parallel worker/,
	'and fail while they hold a batch');
wait_for($node,
	"SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'parallel worker'"
);
ticks_add_up($node, 'after parallel workers');

# CREATE DATABASE checks that no exit callback was registered while it copied.
# The first one loads the catalog pages needed up to there, and evicts none.
$node->safe_psql('postgres', 'CREATE DATABASE warm_up STRATEGY file_copy');
$node->safe_psql('postgres', 'SELECT count(*) FROM me');
is( $node->safe_psql(
		'postgres', q{
SELECT count(*) FROM me;
CREATE DATABASE subscriber;
SELECT count(*) FROM me}),
	"0\n1",
	'a first allocation can be inside CREATE DATABASE');

# A session that has not swept, and whose temporary table's catalog rows are
# no longer cached when it exits.
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
my $leaver = $node->background_psql('postgres');
my $pid = $leaver->query_safe(
	'CREATE TEMP TABLE scratch (t text PRIMARY KEY); SELECT pg_backend_pid()');
set_and_reload($node, 'clocksweep_batch.enabled', 'on');

my $observer = $node->background_psql('postgres');
my $by_others = q{
SELECT s.allocations - me.allocations FROM clocksweep_batch_status s, me};
$observer->query_safe("SELECT probe_set_usage(0), pg_prewarm('big')");
is( $observer->query_safe(
		"SELECT count(*) FROM clocksweep_batch_backends WHERE pid = $pid"),
	0,
	'a session with a temporary table has not swept');
$observer->query_safe($by_others);
my $before = $observer->query_safe($by_others);
$leaver->quit;
$observer->query_safe(
	"SELECT pg_sleep(0.01) FROM pg_stat_activity WHERE pid = $pid")
  while kill 0, $pid;
cmp_ok($observer->query_safe($by_others),
	'>', $before, 'its first allocation is during exit');
$observer->quit;
is(backend($node, $pid, 'pid'), '', 'and it gives its slot back');
ticks_add_up($node, 'after that exit');

# A background worker: the one that applies a subscription
my $publisher = $node->connstr('postgres') =~ s/'/''/gr;
$node->safe_psql(
	'postgres', q{
CREATE TABLE copied (filler text);
CREATE PUBLICATION p FOR TABLE copied;
SELECT pg_create_logical_replication_slot('s', 'pgoutput');
INSERT INTO copied SELECT filler FROM big LIMIT 100});
$node->safe_psql(
	'subscriber', qq{
CREATE TABLE copied (filler text) WITH (fillfactor = 10);
CREATE SUBSCRIPTION s CONNECTION '$publisher' PUBLICATION p
	WITH (create_slot = false, copy_data = false)});
sweeps_in_batches('logical replication (apply )?worker');
ok($node->poll_query_until('subscriber', 'SELECT count(*) = 100 FROM copied'),
	'and applies all rows');

# Autovacuum, slowed down so that it is still there to be seen
$node->safe_psql(
	'postgres', q{
ALTER TABLE big SET (autovacuum_enabled = on, autovacuum_vacuum_insert_threshold = 0,
	autovacuum_vacuum_cost_limit = 10, autovacuum_vacuum_cost_delay = 100)});
set_and_reload($node, 'autovacuum', 'on');
sweeps_in_batches('autovacuum worker');
stop_and_audit($node, 'with those workers running');

my ($out, $err) = ('', '');
IPC::Run::run(
	[ 'postgres', '--single', '-D', $node->data_dir, 'postgres' ],
	'<', \"SELECT pg_prewarm('big')\nSELECT backend_type, batch_size FROM me\n",
	'>', \$out, '2>', \$err) or die "single-user mode failed: $err";

# PostgreSQL 15 has no name for this kind of process.
my $type = $node->pg_version < 16 ? 'not initialized' : 'standalone backend';
like(
	$out,
	qr/backend_type = "$type".*batch_size = "16"/s,
	'single-user mode sweeps in batches');

done_testing();
