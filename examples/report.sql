-- Should this server have a larger buffer pool, a smaller one, or the patch?
--
--     psql -X -f report.sql [-v seconds=60] [-v THRESHOLD=VALUE]...
--
-- It covers the time since start-up or the last reset, or else the next so many
-- seconds.  It needs pg_monitor, works on a primary or a standby, and changes
-- and resets nothing.  docs/do-i-need-it.md explains the thresholds.

\set callers_error_stop :ON_ERROR_STOP
\set callers_context :SHOW_CONTEXT
\set ON_ERROR_STOP on

-- Our errors come from a DO block, which is of no interest to the reader.
\set SHOW_CONTEXT never

--
-- The options
--

\if :{?min_percent}
\else
    \set min_percent 10
\endif
\if :{?min_saved_ms}
\else
    \set min_saved_ms 100
\endif
\if :{?cached_ms}
\else
    \set cached_ms 0.03
\endif
\if :{?stall_ms}
\else
    \set stall_ms 10
\endif
\if :{?min_pools}
\else
    \set min_pools 0.5
\endif
\if :{?shrink_hours}
\else
    \set shrink_hours 24
\endif
\if :{?shrink_reads}
\else
    \set shrink_reads 10
\endif

SELECT string_agg(name || '=' || value, ' ') AS thresholds,
       min(name || ' must be a number, such as 10 or 0.5')
           FILTER (WHERE value !~ '^([0-9]{1,9}|[0-9]{0,9}[.][0-9]{1,9})$') AS refusal
FROM (VALUES ('min_percent', :'min_percent'), ('min_saved_ms', :'min_saved_ms'),
             ('cached_ms', :'cached_ms'), ('stall_ms', :'stall_ms'), ('min_pools', :'min_pools'),
             ('shrink_hours', :'shrink_hours'), ('shrink_reads', :'shrink_reads'))
     AS threshold (name, value) \gset

\if :{?seconds}
    SELECT :'seconds' !~ '^[1-9][0-9]{0,5}$' AS bad_seconds \gset
    \if :bad_seconds
        \set refusal 'seconds must be a whole number from 1 to 999999'
    \endif
\endif

-- A NULL leaves the variable "refusal" unset.
\if :{?refusal}
\else
    SELECT nspname AS schema, extversion AS extension_version,
           CASE WHEN extversion IS NULL
                    THEN 'this database lacks the extension; run CREATE EXTENSION clocksweep_batch'
                WHEN extversion IN ('1.0', '1.1', '1.2')
                    THEN 'the extension is too old; restart with the new library, then run '
                         'ALTER EXTENSION clocksweep_batch UPDATE'
                WHEN NOT pg_has_role('pg_monitor', 'USAGE')
                    THEN 'the report needs a member of pg_monitor'
                WHEN NOT has_schema_privilege(extnamespace, 'USAGE')
                    THEN format('the report cannot use the extension''s schema; have its owner run '
                                'GRANT USAGE ON SCHEMA %I TO pg_monitor', nspname)
           END AS refusal
    FROM (VALUES ('clocksweep_batch')) AS wanted (extname)
         LEFT JOIN pg_extension USING (extname)
         LEFT JOIN pg_namespace ON pg_namespace.oid = extnamespace \gset
\endif

-- Only an error gives psql a failing exit status.
\if :{?refusal}
    SELECT format('DO %L', format('BEGIN RAISE USING MESSAGE = %L; END', :'refusal')) \gexec
\endif

--
-- The samples at either end of the window.  Without one, all counts are taken
-- from zero.
--

SELECT format($$
    json_build_object(
        'at', clock_timestamp(),
        'forecast', (SELECT json_agg(f) FROM %1$I.clocksweep_batch_forecast AS f),
        'stalls', (SELECT to_json(s) FROM %1$I.clocksweep_batch_stalls AS s),
        'pages', (SELECT sum(blks_read) FROM pg_stat_database),
        'ms', (SELECT sum(blk_read_time) FROM pg_stat_database))$$, :'schema') AS sample \gset

\set first_sample '{}'
\if :{?seconds}
    SELECT :sample AS first_sample \gset

    -- Sleep in the client, where no statement can time out.  An idle session
    -- still could, so those timeouts are lifted until we wake.
    \warn Sampling for :seconds s ...
    SELECT current_setting('idle_session_timeout') AS idle_timeout,
           current_setting('idle_in_transaction_session_timeout') AS idle_in_transaction_timeout,
           set_config('idle_session_timeout', '0', false),
           set_config('idle_in_transaction_session_timeout', '0', false) \gset
    \set slept `sleep :seconds && echo yes`
    SELECT set_config('idle_session_timeout', :'idle_timeout', false),
           set_config('idle_in_transaction_session_timeout', :'idle_in_transaction_timeout', false),
           pg_stat_clear_snapshot(), :'slept' <> 'yes' AS cut_short \gset
    \if :cut_short
        DO $$ BEGIN RAISE 'the window was cut short; it needs the command "sleep"'; END $$;
    \endif
\endif
SELECT :sample AS last_sample \gset

WITH

--
-- What was measured
--

first AS (
    SELECT * FROM json_to_record(:'first_sample')
        AS (at timestamptz, forecast json, stalls :"schema".clocksweep_batch_stalls, pages numeric, ms numeric)
),

last AS (
    SELECT * FROM json_to_record(:'last_sample')
        AS (at timestamptz, forecast json, stalls :"schema".clocksweep_batch_stalls, pages numeric, ms numeric)
),

server AS (
    SELECT server_patched, sweep, buffers::numeric, in_use AS probation_in_use, reason AS probation_reason,
           current_setting('clocksweep_batch.probation') AS probation,
           current_setting('clocksweep_batch.enabled')::bool AS enabled,
           current_setting('clocksweep_batch.max_sweep_ticks')::int BETWEEN 1 AND 100000 AS bounded,
           current_setting('shared_buffers') AS shared_buffers,
           current_setting('track_io_timing')::bool AS timed
    FROM :"schema".clocksweep_batch_clock, :"schema".clocksweep_batch_probation
),

-- The forecast, less what it was at the start of the window.  Just after a reset
-- there is no estimate yet; the observed reads stand in for it, if they are few.
counted AS (
    SELECT size_factor AS factor, new.shared_buffers AS bytes, new.read_ms::numeric,
           new.reads - coalesce(old.reads, old.observed_reads, 0) AS own,
           new.reads_with_probation - coalesce(old.reads_with_probation, old.observed_reads, 0) AS patched,
           new.observed_reads - coalesce(old.observed_reads, 0) AS observed,
           new.observed_reads AS observed_since_reset,
           coalesce(first.at, new.since) AS began,
           first.at IS NOT NULL AND old.since IS DISTINCT FROM new.since AS was_reset,
           old.reads IS NULL AND old.observed_reads > 0.04 * new.observed_reads AS began_unknown,
           new.caveat_code, new.caveat
    FROM first CROSS JOIN last
         CROSS JOIN json_populate_recordset(NULL :: :"schema".clocksweep_batch_forecast, last.forecast) AS new
         LEFT JOIN json_populate_recordset(NULL :: :"schema".clocksweep_batch_forecast, first.forecast) AS old
             USING (size_factor)
),

-- This has its one row even if the forecast has none.  The forecast's time for
-- a read goes back to the last reset, so a window takes its own.
period AS (
    SELECT began, elapsed, observed, observed_since_reset, was_reset, began_unknown,
           first.at IS NOT NULL AS is_window,
           CASE WHEN NOT was_reset THEN observed / elapsed END AS rate,
           CASE WHEN NOT timed THEN NULL
                WHEN last.pages > first.pages AND last.ms >= first.ms
                    THEN (last.ms - first.ms) / (last.pages - first.pages)
                ELSE read_ms
           END AS read_ms
    FROM server, first, last
         LEFT JOIN counted ON factor = 1
         CROSS JOIN extract(epoch FROM last.at - began) AS elapsed
),

stalls AS (
    SELECT (last.stalls).stalls - CASE WHEN unbroken THEN (first.stalls).stalls ELSE 0 END AS stalls,
           CASE WHEN unbroken THEN first.at ELSE (last.stalls).since END AS since,
           (last.stalls).longest_ms::numeric
    FROM first, last, LATERAL (SELECT (first.stalls).since = (last.stalls).since) AS count (unbroken)
),

-- Reads a second with each pool.  Where probation is in use, "auto" would get
-- the better of the two policies.
rates AS (
    SELECT factor, bytes, caveat_code, caveat, own / seconds AS own, patched / seconds AS patched,
           CASE WHEN probation_in_use THEN least(own, patched) ELSE own END / seconds AS expected
    FROM counted, server,
         (SELECT CASE WHEN (was_reset OR began_unknown) IS NOT TRUE THEN elapsed END FROM period) AS usable (seconds)
),

pools AS (
    SELECT rates.*, pg_size_pretty(rates.bytes) AS size,
           100 * (1 - rates.expected / nullif(today.expected, 0)) AS percent_saved,
           (today.expected - rates.expected) * read_ms AS ms_saved,
           (today.expected - rates.own) * read_ms AS own_ms_saved,
           (today.expected - rates.patched) * read_ms AS patched_ms_saved,
           rates.expected - today.expected AS reads_added
    FROM rates, rates AS today, period
    WHERE today.factor = 1
),

--
-- Whether it can be trusted
--

-- The first reason to recommend nothing, if there is one.  Hits through a ring
-- cast doubt only on the smaller pools, and are dealt with there.
doubt AS (
    SELECT code, why
    FROM (SELECT 1, 0, 'no_advisor',
                 'The advisor is not running.  It needs the library preloaded, '
                 'clocksweep_batch.advisor = on at start-up, and a free slot in max_worker_processes.'
          FROM period WHERE began IS NULL
          UNION ALL
          SELECT 2, 0, 'reset', 'The advice was reset during the window.'
          FROM period WHERE was_reset
          UNION ALL
          -- For "learning" we leave out the caveat's remedy, since we have a quicker one.
          SELECT 3, abs(factor - 1), caveat_code,
                 CASE caveat_code WHEN 'learning' THEN split_part(caveat, '  ', 1) ELSE caveat END
          FROM pools WHERE caveat_code <> 'ring_hits'
          UNION ALL
          SELECT 4, 0, 'too_few_samples', 'The advisor had too few samples when the window began.'
          FROM period WHERE began_unknown
          UNION ALL
          -- A whole day with few reads is an answer in itself.
          SELECT 5, 0, 'too_few_reads',
                 format('There were too few reads: %s, where %s are needed.',
                        observed, ceil(:min_pools * buffers))
          FROM period, server
          WHERE observed < :min_pools * buffers AND elapsed < :shrink_hours * 3600.0)
         AS reasons (rank, distance, code, why)
    ORDER BY rank, distance LIMIT 1
),

--
-- What would pay
--

-- Each further pool's worth of memory has to save min_percent of the reads.  But
-- where the data in use is far larger than any of these pools, none can.  The
-- savings then grow in line with the memory, so that four pools save up to 1.5
-- times what three do, and the largest pool is a first step.
larger AS (
    SELECT * FROM pools
    WHERE factor > 1 AND percent_saved >= :min_percent * greatest(factor - 1, 1)
       OR factor = 4 AND percent_saved >= :min_percent
          AND percent_saved >= 1.3 * (SELECT percent_saved FROM pools WHERE factor = 3)
    ORDER BY ms_saved >= :min_saved_ms DESC, percent_saved - :min_percent * factor DESC, factor
    LIMIT 1
),

smaller AS (
    SELECT * FROM pools WHERE factor < 1 AND reads_added <= :shrink_reads ORDER BY factor LIMIT 1
),

-- Probation against the server's own policy in today's pool, and the memory
-- that would save as much, read off the line between two rows.
probation AS (
    SELECT 100 * (1 - patched / nullif(own, 0)) AS percent_saved, (own - patched) * read_ms AS ms_saved,
           own, patched,
           coalesce((SELECT format('like adding about %s MB to the pool',
                                   ceil((low.bytes - today.bytes + (high.bytes - low.bytes)
                                         * (low.own - today.patched) / (low.own - high.own)) / 1048576))
                     FROM pools AS low, pools AS high
                     WHERE low.factor >= 1 AND high.factor > low.factor
                       AND low.own > today.patched AND high.own <= today.patched
                     ORDER BY high.factor, low.factor DESC LIMIT 1),
                    'more than any pool above') AS like_memory
    FROM pools AS today, period
    WHERE factor = 1
),

verdict AS (
    SELECT CASE WHEN doubt.code IS NOT NULL THEN 'unknown'
                WHEN larger.factor IS NOT NULL THEN
                    CASE WHEN read_ms IS NULL THEN 'untimed'
                         WHEN read_ms < :cached_ms THEN 'cached'
                         WHEN larger.ms_saved < :min_saved_ms THEN 'little waiting'
                         ELSE 'grow'
                    END
                WHEN smaller.factor IS NULL THEN 'keep'
                WHEN EXISTS (SELECT FROM pools WHERE caveat_code = 'ring_hits') THEN 'ring'
                WHEN elapsed < :shrink_hours * 3600.0 THEN 'too soon'
                ELSE 'shrink'
           END AS pool,
           CASE WHEN doubt.code IS NOT NULL THEN 'unknown'
                WHEN server.probation = 'on' AND probation_in_use AND probation.percent_saved <= -1
                    THEN 'losing'
                WHEN probation.percent_saved >= :min_percent AND NOT probation_in_use
                     AND read_ms >= :cached_ms AND probation.ms_saved >= :min_saved_ms
                    THEN CASE WHEN server_patched AND enabled AND server.probation <> 'off'
                              THEN 'waiting' ELSE 'reads' END
                WHEN stalls > 0 AND longest_ms >= :stall_ms AND NOT (sweep = 'batched' AND bounded)
                    THEN 'stalls'
                WHEN probation_in_use THEN 'in use'
                WHEN coalesce(probation.percent_saved, 0) < :min_percent THEN 'little gain'
                WHEN read_ms IS NULL THEN 'untimed'
                WHEN read_ms < :cached_ms THEN 'cached'
                ELSE 'little waiting'
           END AS patch
    FROM server, period, stalls
         LEFT JOIN doubt ON true LEFT JOIN larger ON true
         LEFT JOIN smaller ON true LEFT JOIN probation ON true
),

--
-- The changes that follow from it
--

new_pool AS (
    SELECT larger.* FROM larger, verdict WHERE pool = 'grow'
    UNION ALL
    SELECT smaller.* FROM smaller, verdict WHERE pool = 'shrink'
),

-- "Enabled" is named on a stock server too, where the README has it turned off.
changes (step, name, old, new) AS (
    SELECT 'pool', 'shared_buffers', shared_buffers,
           CASE WHEN bytes % 1048576 = 0 THEN bytes / 1048576 || 'MB' ELSE bytes / 1024 || 'kB' END
    FROM new_pool, server
    UNION ALL
    SELECT 'patch', name, current_setting(name), new
    FROM verdict, server,
         LATERAL (VALUES ('clocksweep_batch.enabled', 'on', patch IN ('reads', 'stalls')),
                         ('clocksweep_batch.probation', 'auto', patch IN ('reads', 'losing')),
                         ('clocksweep_batch.max_sweep_ticks', '4096', patch = 'stalls' AND NOT bounded))
             AS setting (name, new, applies)
    WHERE applies AND current_setting(name) <> new
    UNION ALL
    SELECT 'timing', 'track_io_timing', 'off', 'on'
    FROM server, verdict WHERE NOT timed AND 'untimed' IN (pool, patch)
),

steps AS (
    SELECT step,
           CASE step
               WHEN 'pool' THEN
                   format('To resize the pool, run this and restart.  Expect %s reads a second once it has filled.',
                          (SELECT round(expected) FROM new_pool))
               WHEN 'timing' THEN 'To time the reads, run this and SELECT pg_reload_conf().'
               ELSE CASE WHEN server_patched THEN 'To use the patch, run this and SELECT pg_reload_conf().  '
                         ELSE 'To try the patch, run this and restart on a patched server.  '
                    END ||
                    CASE patch WHEN 'stalls' THEN 'Expect no stalls, and the same reads.'
                         ELSE format('Expect %s reads a second.', (SELECT round(least(own, patched)) FROM probation))
                    END
           END ||
           string_agg(format(E'\n    ALTER SYSTEM SET %s = %L;', name, new), '' ORDER BY name) ||
           string_agg(format(E'\n    -- the way back: ALTER SYSTEM SET %s = %L;', name, old), '' ORDER BY name)
               AS text
    FROM changes, server, verdict
    GROUP BY step, server_patched, patch
),

--
-- The words
--

-- How long the advisor needs at this rate: to learn, and to count enough reads.
-- It learns from four pools of distinct pages, so allow for twice as many reads.
wait AS (
    SELECT CASE WHEN to_learn <= 0 THEN 'Now'
                WHEN to_learn IS NULL THEN 'After a while under load'
                ELSE format('After %s min, or sooner if the data fits in the pool', ceil(to_learn / 60))
           END AS learnt,
           coalesce(ceil(to_count / 60) || ' min', 'a while') AS time_to_count,
           CASE WHEN to_count IS NULL THEN 'Try again under load.'
                WHEN is_window THEN format('Try again with -v seconds=%s.',
                                           least(ceil(greatest(to_count, 2 * elapsed)), 999999))
                ELSE format('Try again in %s min.', ceil(to_count / 60))
           END AS try_again,
           format(CASE WHEN has_function_privilege(reset_call, 'EXECUTE') THEN 'run SELECT %s'
                       ELSE 'have a superuser run SELECT %s' END, reset_call) AS reset
    FROM server, period,
         format('%I.clocksweep_batch_reset_advice()', :'schema') AS reset_call,
         LATERAL (SELECT CASE WHEN observed_since_reset >= 8 * buffers THEN 0
                              ELSE (8 * buffers - observed_since_reset) / nullif(rate, 0) END,
                         greatest(:min_pools, 1) * buffers / nullif(rate, 0)) AS seconds (to_learn, to_count)
),

heading AS (
    SELECT concat_ws(E'\n',
        format('Server: PostgreSQL %s, %s %s; clocksweep_batch %s; probation %s',
               split_part(current_setting('server_version'), ' ', 1),
               CASE WHEN server_patched THEN 'patched' ELSE 'stock' END,
               CASE WHEN pg_is_in_recovery() THEN 'standby' ELSE 'primary' END,
               :'extension_version', CASE WHEN probation_in_use THEN 'in use' ELSE 'not in use' END),
        'Window: ' || CASE WHEN elapsed < 7200 THEN round(elapsed) || ' s' ELSE round(elapsed / 3600, 1) || ' h' END
            || to_char(began, '" from" YYYY-MM-DD HH24:MI:SS TZ'),
        'Reads:  ' || round(rate) || ' a second, '
            || coalesce(round(read_ms, 3) || ' ms each', 'not timed'),
        'Stalls: ' || CASE WHEN stalls IS NULL THEN 'not measured'
                           ELSE stalls || to_char(since, '" since" YYYY-MM-DD HH24:MI:SS TZ') END
            || CASE WHEN stalls > 0
                    THEN format('; the longest since their reset took about %s ms', round(longest_ms, 1))
                    ELSE '' END) AS text
    FROM server, period, stalls
),

grid AS (
    SELECT E'                  the server''s own policy    with the patch\n'
           'shared_buffers      reads/s  ms/s saved     reads/s  ms/s saved' ||
           string_agg(rtrim(format(E'\n%14s %12s %11s %11s %11s  %s', size,
                                   round(own), round(own_ms_saved), round(patched), round(patched_ms_saved),
                                   concat_ws(', ', CASE factor WHEN 1 THEN 'today' END, caveat_code))),
                      '' ORDER BY factor) AS text
    FROM pools
),

notes AS (
    SELECT concat_ws(E'\n',
        CASE WHEN read_ms IS NOT NULL
             THEN '"Saved" is waiting for reads, summed over all sessions.  It is no promise of throughput.' END,
        CASE WHEN pool <> 'unknown' AND
                  (SELECT max(percent_saved) FILTER (WHERE factor = 4) - max(percent_saved) FILTER (WHERE factor = 3)
                   FROM pools) >= 2
             THEN 'The largest pool is still improving, so one beyond this table may save more.' END,
        'This report cannot see free memory.  A larger pool takes its memory from the kernel''s cache.',
        CASE WHEN current_setting('allow_alter_system', true) = 'off'
             THEN 'This server forbids ALTER SYSTEM, so make any change in its configuration files.' END,
        'Thresholds: ' || regexp_replace(:'thresholds', ' (?=min_pools)', E'\n            ')) AS text
    FROM period, verdict
),

answer AS (
    SELECT concat_ws(E'\n',
        'Pool:  ' || CASE pool
            WHEN 'unknown' THEN 'No recommendation.'
            WHEN 'grow' THEN format('Grow it to %s: %s%% fewer reads, and %s ms less waiting a second.',
                                    larger.size, round(larger.percent_saved), round(larger.ms_saved))
            WHEN 'untimed' THEN format('Undecided.  %s would save %s%% of the reads, but their cost is unknown.',
                                       larger.size, round(larger.percent_saved))
            WHEN 'cached' THEN format('Keep it.  %s would save %s%% of the reads, but the kernel''s cache serves them cheaply.',
                                      larger.size, round(larger.percent_saved))
            WHEN 'little waiting' THEN format('Keep it.  %s would save only %s ms of waiting a second.',
                                              larger.size, round(larger.ms_saved))
            WHEN 'keep' THEN 'Keep it.  A larger one would save too few reads, and a smaller one would add some.'
            WHEN 'ring' THEN 'Keep it.  A smaller one looks free, but may lose a table that is scanned through a ring.'
            WHEN 'too soon' THEN format('Keep it for now.  %s would have done so far, but shrinking needs %s hours of evidence.',
                                        smaller.size, :shrink_hours)
            WHEN 'shrink' THEN format('Shrink it to %s.  That would add only %s reads a second.',
                                      smaller.size, round(greatest(smaller.reads_added, 0)))
        END,
        'Patch: ' || CASE patch
            WHEN 'unknown' THEN 'No recommendation.'
            WHEN 'reads' THEN format('%s: probation would save %s%% of the reads, %s.',
                                     worth, round(probation.percent_saved), like_memory)
            WHEN 'stalls' THEN format('%s: its bound would end stalls of up to %s ms.', worth, round(longest_ms, 1))
            WHEN 'waiting' THEN format('Probation would save %s%% of the reads, but is not in use: %s.',
                                       round(probation.percent_saved), probation_reason)
            WHEN 'losing' THEN format('Set probation to auto: left on, it adds %s%% to the reads.',
                                      round(-probation.percent_saved))
            WHEN 'in use' THEN 'In use.  ' ||
                CASE WHEN probation.percent_saved >= 1
                     THEN format('Probation saves %s%% of the reads, %s.', round(probation.percent_saved), like_memory)
                     ELSE 'Probation has saved no reads in this window.' END
            WHEN 'little gain' THEN 'Not needed.  ' ||
                CASE WHEN probation.percent_saved >= 1
                     THEN format('Probation would save only %s%% of the reads.', round(probation.percent_saved))
                     ELSE 'Probation would save no reads.' END
            WHEN 'untimed' THEN format('Undecided.  Probation would save %s%% of the reads, %s.',
                                       round(probation.percent_saved), like_memory)
            WHEN 'cached' THEN format('Not needed for such cheap reads.  It would save %s%% of them, %s.',
                                      round(probation.percent_saved), like_memory)
            WHEN 'little waiting' THEN format('Not needed.  Probation would save only %s ms of waiting a second.',
                                              round(probation.ms_saved))
        END,
        'Next:  ' || CASE
            WHEN doubt.code = 'no_advisor'
                THEN 'Start the advisor: see to those three, and restart.  Then try again under load.'
            WHEN doubt.code IN ('not_running', 'behind')
                THEN 'Look for the advisor in the server''s log, and try again once it keeps up.'
            WHEN doubt.code = 'statistics_late'
                THEN 'Try again in 1 min, or when any long statements have ended.'
            WHEN doubt.code = 'unseen_reads'
                THEN format('Try again in 2 min.  If the caveat is still there, %s.', reset)
            WHEN doubt.code IN ('too_few_samples', 'too_few_reads') AND rate * read_ms < :min_saved_ms
                THEN format('Even saving all of these reads would not pay.  '
                            'Try again under more load, or once the report covers %s hours.', :shrink_hours)
            WHEN doubt.code IN ('reset', 'too_few_samples', 'too_few_reads')
                THEN try_again
            WHEN doubt.code = 'learning'
                THEN format('%s, %s.  Try again %s after that.', learnt, reset, time_to_count)
            WHEN doubt.code = 'ring_reads'
                THEN format('When the scans are over, %s.  If they never are, only a restart with another pool can tell.',
                            reset)
            WHEN doubt.code IS NOT NULL
                THEN format('Once the cause is gone, %s.  Try again %s after that.', reset, time_to_count)
            WHEN 'untimed' IN (pool, patch)
                THEN 'Time the reads, as above, and try again with -v seconds=60.'
            WHEN server_patched AND patch IN ('reads', 'stalls', 'losing')
                THEN 'Change the patch''s settings, as above, which needs no restart.  Then run this again.'
            WHEN pool = 'grow'
                THEN 'If the memory is free, resize the pool as above.  Then run this again.'
            WHEN patch IN ('reads', 'stalls')
                THEN 'Try the patch on a standby: see "Canary on a standby" in docs/runbook.md.'
            WHEN pool = 'shrink'
                THEN 'If this window had your busiest times, resize the pool as above.  Then run this again.'
            WHEN pool = 'too soon'
                THEN format('Change nothing.  Run this again once it covers %s hours.', :shrink_hours)
            ELSE 'Change nothing.'
        END) AS text
    FROM verdict, period, stalls, wait, server
         CROSS JOIN LATERAL (SELECT CASE WHEN server_patched THEN 'Switch it on' ELSE 'Worth trying' END)
             AS advice (worth)
         LEFT JOIN doubt ON true LEFT JOIN larger ON true
         LEFT JOIN smaller ON true LEFT JOIN probation ON true
)

SELECT concat_ws(E'\n\n',
                 (TABLE heading), (TABLE grid), (TABLE notes),
                 (SELECT string_agg(text, E'\n' ORDER BY step DESC) FROM steps),
                 (SELECT rtrim(regexp_replace('Caveat: ' || why, '(.{1,96})( +|$)', E'\\1\n', 'g'), E'\n') FROM doubt),
                 (TABLE answer)) AS report \gset
\qecho :report

\set ON_ERROR_STOP :callers_error_stop
\set SHOW_CONTEXT :callers_context
