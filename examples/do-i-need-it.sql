-- Does this server evict buffers fast enough for the clock hand to matter?
--
--     psql -X -f do-i-need-it.sql [-v seconds=30] [-v maybe=RATE] [-v likely=RATE]
--
-- This is for servers without the library; the report tells far more on those
-- that have it.  Run it at the busiest time of day.  It installs and writes
-- nothing, needs no privileges, and works on a primary or a standby.  See
-- docs/do-i-need-it.md for the two rates, which are rules of thumb.

\set ON_ERROR_STOP on
\if :{?seconds}
\else
    \set seconds 30
\endif
\if :{?maybe}
\else
    \set maybe 150000
\endif
\if :{?likely}
\else
    \set likely 800000
\endif

SELECT :'seconds' !~ '^[1-9][0-9]{0,3}$' AS bad_seconds,
       (:'maybe' || ' ' || :'likely') !~ '^[1-9][0-9]{0,8} [1-9][0-9]{0,8}$' AS bad_rate \gset
\if :bad_seconds
    DO $$ BEGIN RAISE 'seconds must be a whole number from 1 to 9999'; END $$;
\elif :bad_rate
    DO $$ BEGIN RAISE 'maybe and likely must each be a whole number from 1 to 999999999'; END $$;
\endif

-- The background writer publishes the count once a round, so take in five.
SELECT greatest(:seconds, ceil(5 * setting::int / 1000.0)) AS duration
FROM pg_settings WHERE name = 'bgwriter_delay' \gset

-- Not blks_read: a large scan reads through a ring of buffers that it reuses
-- without moving the hand.
SELECT buffers_alloc AS first_count,
       extract(epoch FROM clock_timestamp()) AS first_time,
       coalesce(stats_reset::text, '') AS first_reset
FROM pg_stat_bgwriter \gset

-- Sleep in the client, or in short statements if an idle session would time
-- out.  Behind a pooler, a setting that lifted the timeout would outlive us.
\warn Sampling for :duration s ...
SELECT bool_and(setting = '0') FILTER (WHERE name ~ '^idle') AS may_idle,
       least(min(nullif(setting::int, 0)) FILTER (WHERE name !~ '^idle') / 2000.0, 1) AS nap
FROM pg_settings WHERE name ~ '^(idle_.*session|statement|transaction)_timeout$' \gset
\if :may_idle
    \set slept `sleep :duration`
\else
    \set callers_quiet :QUIET
    \set QUIET on
    SELECT format('DO $$ BEGIN PERFORM pg_sleep(%s); END $$', :nap)
    FROM generate_series(1, ceil(:duration / :nap)::int) \gexec
    \set QUIET :callers_quiet
\endif
SELECT pg_stat_clear_snapshot() \gset

SELECT current_setting('shared_buffers') AS shared_buffers,
       allocations,
       round(allocations / elapsed) AS allocations_per_second,
       format('maybe from %s, likely from %s', :maybe, :likely) AS rule_of_thumb,
       CASE
           WHEN allocations IS NULL
               THEN 'unknown: the statistics were reset meanwhile; run this again'
           WHEN elapsed < :duration
               THEN 'unknown: the sample was cut short; it needs the command "sleep"'
           WHEN allocations / elapsed < :maybe
               THEN 'no: too few evictions for backends to queue for the clock hand'
           WHEN allocations / elapsed < :likely
               THEN 'maybe: try a larger shared_buffers, then look for StrategyGetBuffer with perf'
           ELSE 'likely, on several sockets: try a larger shared_buffers, then confirm with perf'
       END AS answer,
       -- This setting exists only where the library is preloaded.
       CASE WHEN EXISTS (SELECT FROM pg_settings WHERE name = 'clocksweep_batch.prefault')
            THEN 'run report.sql: this server has clocksweep_batch, which can count them'
            ELSE 'not measured: searches can stall at any rate, and only clocksweep_batch counts them'
       END AS stalls
FROM (SELECT CASE WHEN coalesce(stats_reset::text, '') = :'first_reset'
                  THEN buffers_alloc - :first_count END AS allocations,
             extract(epoch FROM clock_timestamp()) - :first_time AS elapsed
      FROM pg_stat_bgwriter) AS sample \gx
