-- The forecast's figures, on a stock server or a patched one.  This fills five
-- pools, so it wants a small one, on a server that has nothing else to do.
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

-- Run a command for each of so many numbers.  After every few, wait until the
-- worker has seen the misses, so that a busy machine gives the same figures.
CREATE PROCEDURE in_step(command text, numbers int) LANGUAGE plpgsql AS $$
DECLARE
    step int := buffers / 8 FROM clocksweep_batch_clock;
    seen bigint;
BEGIN
    CALL wait_for_reads(0);
    FOR low IN 0 .. numbers - step BY step LOOP
        seen := max(sampled_misses) FROM clocksweep_batch_advice;
        EXECUTE command USING low, low + step - 1;
        WHILE max(sampled_misses) = seen FROM clocksweep_batch_advice LOOP
            PERFORM pg_sleep(0.001);
        END LOOP;
    END LOOP;
END $$;

-- One row to a page
CREATE UNLOGGED TABLE five_pools (pad text) WITH (fillfactor = 10, autovacuum_enabled = off);
CALL in_step($$INSERT INTO five_pools SELECT repeat('x', 500) FROM generate_series($1, $2)$$, 5 * :buffers);
CREATE FUNCTION look_up(page float8) RETURNS text LANGUAGE sql
AS $$SELECT pad FROM five_pools WHERE ctid = format('(%s,1)', floor(page))::tid$$;

CREATE FUNCTION table_reads() RETURNS bigint LANGUAGE sql
RETURN pg_stat_get_blocks_fetched('five_pools'::regclass) - pg_stat_get_blocks_hit('five_pools'::regclass);

-- Rehearse, so that hardly any catalogs are read once it counts.
PREPARE start_counting AS SELECT table_reads() AS before, clocksweep_batch_reset_advice(), setseed(0);
EXECUTE start_counting \gset
SELECT pg_stat_force_next_flush(), look_up(random() * 5), table_reads() - 1 AS rehearsed \gset

-- Go round the table until not even the largest model holds the catalogs' pages.
CALL in_step($$SELECT look_up(i % (5 * buffers)) FROM clocksweep_batch_clock, generate_series($1, $2) i$$,
             25 * :buffers);
SELECT pg_stat_force_next_flush() \gset
EXECUTE start_counting \gset

-- The worker counts no misses in its first look after a reset, so in_step()
-- could wait for ever.  That look is over once it has observed a read.
SELECT look_up(0), pg_stat_force_next_flush() \gset
CALL wait_for_reads(1);

-- Look up pages at random.  Each pool that the server has saves a fifth of the reads.
CALL in_step($$SELECT look_up(random() * 5 * buffers) FROM clocksweep_batch_clock, generate_series($1, $2)$$,
             10 * :buffers);
SELECT pg_stat_force_next_flush() \gset
SELECT table_reads() - :before AS table_reads \gset
CALL wait_for_reads(:table_reads);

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

DROP FUNCTION look_up, table_reads;
DROP TABLE five_pools;
DROP PROCEDURE in_step, wait_for_reads;
DROP EXTENSION clocksweep_batch;
