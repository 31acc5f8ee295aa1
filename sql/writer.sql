\set ECHO none
-- The verdict on the background writer, on a stock server or a patched one.
SET client_min_messages = warning;
SET statement_timeout = '3min';
SELECT count(*) < 4 AS skip_test FROM pg_settings
WHERE (name, setting) IN (('clocksweep_batch.advisor', 'on'), ('bgwriter_delay', '200'), ('bgwriter_lru_maxpages', '100'))
   OR name = 'shared_buffers' AND setting::int BETWEEN 1024 AND 2048 \gset
\if :skip_test
\echo Skipping writer: it needs the advisor on, shared_buffers of 8 to 16MB, and the default background writer.
\quit
\endif

CREATE EXTENSION clocksweep_batch;
CREATE UNLOGGED TABLE pages WITH (fillfactor = 10, autovacuum_enabled = off)
AS SELECT repeat('x', 500) FROM generate_series(1, 6000);
SET track_io_timing = on;
SET enable_seqscan = off;
SELECT clock_timestamp() AS began, clocksweep_batch_reset_advice() \gset
CREATE VIEW recent AS SELECT * FROM clocksweep_batch_intervals WHERE started > :'began';

-- Dirty every page, through no ring, until the background writer is behind.
DO $$BEGIN
    WHILE coalesce(sum(writer_stops), 0) < 5 FROM recent LOOP
        PERFORM FROM pages WHERE ctid = ANY (ARRAY(SELECT (i, 1)::text::tid FROM generate_series(0, 5999) i)) FOR UPDATE;
        COMMIT;
    END LOOP;
    PERFORM pg_stat_force_next_flush();
END $$;

-- Wait for the worker to read our statistics.  PostgreSQL 15 has none.
DO $$BEGIN
    WHILE sum(backend_writes) < 1000 FROM recent LOOP
        PERFORM pg_sleep(0.01);
    END LOOP;
END $$;

SELECT verdict, setting, value FROM clocksweep_batch_verdicts(min_saved_ms => 0.1) WHERE topic = 'writer';

DROP TABLE pages;
DROP EXTENSION clocksweep_batch CASCADE;
