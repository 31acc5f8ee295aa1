-- The forecast's figures, on a stock server or a patched one.  This fills five
-- pools, so it wants a small one, on a server that has nothing else to do.
\set ECHO none
SET client_min_messages = warning;
SET statement_timeout = '3min';
CREATE EXTENSION clocksweep_batch;

SELECT buffers FROM clocksweep_batch_clock \gset
SELECT :buffers > 2048 OR count(*) = 0 AS skip_test
FROM pg_settings WHERE name = 'clocksweep_batch.advisor' AND setting = 'on' \gset
\if :skip_test
DROP EXTENSION clocksweep_batch;
\echo Skipping forecast: it needs the advisor on, and shared_buffers of at most 16MB.
\quit
\endif

-- Wait until the worker is running, and has observed so many reads.
CREATE PROCEDURE wait_for_reads(pages bigint) LANGUAGE plpgsql AS $$
BEGIN
    WHILE coalesce(max(observed_reads), -1) < pages FROM clocksweep_batch_forecast LOOP
        PERFORM pg_sleep(0.01);
    END LOOP;
END $$;

-- One row to a page
CREATE UNLOGGED TABLE five_pools (pad text) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO five_pools SELECT repeat('x', 500) FROM generate_series(1, 5 * :buffers);
CREATE FUNCTION look_up(page float8) RETURNS text LANGUAGE sql
AS $$SELECT pad FROM five_pools WHERE ctid = format('(%s,1)', floor(page))::tid$$;

CREATE FUNCTION table_reads() RETURNS bigint LANGUAGE sql
RETURN pg_stat_get_blocks_fetched('five_pools'::regclass) - pg_stat_get_blocks_hit('five_pools'::regclass);

-- Statements that look up so many pages, each chosen by an expression of i.
-- After each step they wait until the worker has observed its reads, so that a
-- busy machine gives the same figures.  A session reports its reads only
-- between statements, so this cannot be a loop.
CREATE FUNCTION in_step(page text, pages int, step int, reads_before bigint)
RETURNS TABLE (reading text, waiting text) LANGUAGE sql AS $$
SELECT format('DO %L', format('BEGIN PERFORM look_up(%s), pg_stat_force_next_flush() '
                              'FROM generate_series(%s, %s) i; END', page, low, low + step - 1)),
       format('CALL wait_for_reads(table_reads() - %s)', reads_before)
FROM generate_series(0, pages - step, step) low $$;

-- Rehearse, so that hardly any catalogs are read once it counts.
CALL wait_for_reads(0);
PREPARE start_counting AS SELECT table_reads() AS before, clocksweep_batch_reset_advice(), setseed(0);
SELECT pg_stat_force_next_flush(), look_up(random() * 5), table_reads() - 1 AS rehearsed \gset
EXECUTE start_counting \gset

-- Go round the table until not even the largest model holds the catalogs' pages.
SELECT * FROM in_step('i % ' || 5 * :buffers, 25 * :buffers, :buffers / 4, :before) \gexec
EXECUTE start_counting \gset

-- The worker counts no misses in its first round after a reset.  That round is
-- over once it has observed a read.
SELECT look_up(0), pg_stat_force_next_flush() \gset
CALL wait_for_reads(1);

-- Look up pages at random.  Each pool that the server has saves a fifth of the reads.
SELECT * FROM in_step('random() * ' || 5 * :buffers, 10 * :buffers, :buffers / 8, :before) \gexec
SELECT table_reads() - :before AS table_reads \gset

-- A machine that is too busy may have made the worker late, which the view
-- then says, but no figure is excused by it.
SELECT size_factor,
       abs(reads - 10 * :buffers * (1 - size_factor / 5)) < 0.05 * observed_reads AS reads,
       reads_with_probation - reads BETWEEN -0.05 * observed_reads AND 0.15 * observed_reads
           AS no_gain_from_probation,
       observed_reads < 1.05 * :table_reads AS observed,
       modelled_percent > 90 AS modelled,
       coalesce(caveat_code, 'none') IN ('none', 'late', 'behind') AS no_other_caveat
FROM clocksweep_batch_forecast ORDER BY size_factor;

-- The table has nearly all of the pool, of the reads, and of each saving.
SELECT size_factor,
       database = current_database() AND relfilenode = pg_relation_filenode(relation) AS named,
       buffers > 0.8 * :buffers AS buffers,
       abs(pages_in - :table_reads) < 0.05 * :table_reads AS pages_in,
       abs(reads_saved - 2 * :buffers * (size_factor - 1)) < 0.05 * :table_reads AS reads_saved,
       scanned
FROM clocksweep_batch_relations WHERE relation = 'five_pools'::regclass ORDER BY size_factor;

DROP FUNCTION in_step, look_up, table_reads;
DROP TABLE five_pools;
DROP PROCEDURE wait_for_reads;
DROP EXTENSION clocksweep_batch;
