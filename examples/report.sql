-- Should this server have a larger buffer pool, a smaller one, or the patch?
--
--     psql -X -f report.sql [-v seconds=60] [-v THRESHOLD=VALUE]...
--
-- This calls clocksweep_batch_report(), in whichever schema that is.  It covers
-- the time since start-up or the last reset, or else the next so many seconds.
-- docs/do-i-need-it.md explains the thresholds.

\set callers_error_stop :ON_ERROR_STOP
\set callers_quiet :QUIET
\set ON_ERROR_STOP on
\set QUIET on

-- An option that is not set stays here as a colon and its name.
\set options :seconds '\n' :min_percent '\n' :min_saved_ms '\n' :cached_ms '\n' :stall_ms '\n'
\set options :options :min_pools '\n' :shrink_hours '\n' :shrink_reads '\n' :maybe '\n' :likely

-- Neither query has a join, which a planner setting could make costly enough to compile.
SELECT coalesce(string_agg(format('%I => %L', replace(name, 'seconds', 'period'), value), ', '), '') AS arguments,
       coalesce(min(CASE WHEN name = 'seconds' AND value !~ '^[1-9][0-9]{0,5}$'
                             THEN 'seconds must be a whole number from 1 to 999999'
                         WHEN value !~ '^([0-9]{1,9}|[0-9]{0,9}[.][0-9]{1,9})$'
                             THEN name || ' must be a number, such as 10 or 0.5' END), '') AS refusal
FROM unnest('{seconds, min_percent, min_saved_ms, cached_ms, stall_ms, min_pools, shrink_hours,
              shrink_reads, maybe, likely}'::text[], string_to_array(:'options', E'\n')) AS option (name, value)
WHERE value <> ':' || name \gset

SELECT min(extnamespace)::regnamespace AS schema, CASE
       WHEN count(*) = 0 THEN 'this database lacks the extension; run CREATE EXTENSION clocksweep_batch'
       WHEN min(extversion) IN ('1.0', '1.1', '1.2')
           THEN 'the extension is too old; restart with the new library, then run ALTER EXTENSION clocksweep_batch UPDATE'
       WHEN NOT pg_has_role('pg_monitor', 'USAGE') THEN 'the report needs a member of pg_monitor'
       WHEN NOT has_schema_privilege(min(extnamespace), 'USAGE')
           THEN format('the report cannot use the extension''s schema; have its owner run '
                       'GRANT USAGE ON SCHEMA %s TO pg_monitor', min(extnamespace)::regnamespace)
       ELSE :'refusal' END AS refusal
FROM pg_extension WHERE extname = 'clocksweep_batch' \gset

-- Only an error gives psql a failing exit status.
SELECT format('DO %L', format('BEGIN RAISE USING MESSAGE = %L; END', :'refusal')) WHERE :'refusal' <> '' \gexec

-- Sleep in the client, or in short statements if an idle session would time
-- out.  Behind a pooler, a setting that lifted the timeout would outlive us.
\if :{?seconds}
    \warn Sampling for :seconds s ...
    SELECT bool_and(setting = '0') FILTER (WHERE name ~ '^idle') AS may_idle,
           least(min(nullif(setting::int, 0)) FILTER (WHERE name !~ '^idle') / 2000.0, 1) AS nap
    FROM pg_settings WHERE name ~ '^(idle_.*session|statement|transaction)_timeout$' \gset
    \if :may_idle
        \set slept `sleep :seconds && echo yes`
        SELECT $$DO 'BEGIN RAISE ''the window was cut short; it needs the command "sleep"''; END'$$
        WHERE :'slept' <> 'yes' \gexec
    \else
        SELECT format('DO $$ BEGIN PERFORM pg_sleep(%s); END $$', :nap)
        FROM generate_series(1, ceil(:seconds / :nap)::int) \gexec
    \endif
\endif

SELECT string_agg(line, E'\n') AS report FROM :schema.clocksweep_batch_report(:arguments) AS line \gset
\qecho :report

\set ON_ERROR_STOP :callers_error_stop
\set QUIET :callers_quiet
