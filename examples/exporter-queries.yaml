# For prometheus-postgres-exporter --extend.query-path; see docs/monitoring.md.
# The exporter's database needs the extension.  Its role needs pg_monitor, and
# the extension's schema in its search_path.
# The figures are the whole cluster's: "master" asks in one database only.

# The batched sweep.  Its counters stand still while the server's own is in use.
clocksweep_batch:
  master: true
  query: |
    SELECT active::int AS active,
           batch_size_limit,
           buffers,
           held_buffers,
           abandoned_buffers,
           max_passes_behind,
           allocations AS allocations_total,
           ticks AS ticks_total,
           claims AS claims_total,
           adoptions AS adoptions_total,
           long_sweeps AS long_sweeps_total,
           all_pinned_scans AS all_pinned_scans_total
    FROM clocksweep_batch_status
  metrics:
    - active: {usage: GAUGE, description: "1 if the batched sweep is in use, else 0"}
    - batch_size_limit: {usage: GAUGE, description: Most ticks in one claim}
    - buffers: {usage: GAUGE, description: Buffers in the pool}
    - held_buffers: {usage: GAUGE, description: Ticks that processes have claimed and not yet walked}
    - abandoned_buffers: {usage: GAUGE, description: Ticks that processes have set aside for anyone to adopt}
    - max_passes_behind: {usage: GAUGE, description: Passes by which the hand is ahead of the oldest waiting tick}
    - allocations_total: {usage: COUNTER, description: Buffers that the sweep has handed out}
    - ticks_total: {usage: COUNTER, description: Ticks that the sweep has walked}
    - claims_total: {usage: COUNTER, description: Batches claimed from the hand}
    - adoptions_total: {usage: COUNTER, description: Batches taken over from other processes}
    - long_sweeps_total: {usage: COUNTER, description: Allocations that took over 1024 ticks}
    - all_pinned_scans_total: {usage: COUNTER, description: Searches of the whole pool for an unpinned buffer}

# Whichever sweep is in use.  NULL becomes NaN.
clocksweep_batch_clock:
  master: true
  query: |
    SELECT (sweep = 'batched')::int AS batched,
           server_patched::int AS server_patched,
           buffers,
           longest_sweep,
           ticks AS ticks_total,
           bounded_sweeps AS bounded_sweeps_total
    FROM clocksweep_batch_clock
  metrics:
    - batched: {usage: GAUGE, description: "1 if the batched sweep is in use, 0 if the server's own"}
    - server_patched: {usage: GAUGE, description: "1 if the server has the hook, else 0"}
    - buffers: {usage: GAUGE, description: Buffers in the pool}
    - longest_sweep: {usage: GAUGE, description: Most ticks in one search since the last reset; NaN if not measured}
    - ticks_total: {usage: COUNTER, description: Ticks that either sweep's hand has given out}
    - bounded_sweeps_total: {usage: COUNTER, description: Searches that max_sweep_ticks cut short}

# No series while the advisor is off.  Graph the reads only while "trusted" is 1.
clocksweep_batch_forecast:
  master: true
  query: |
    SELECT size_factor::text AS size_factor,
           shared_buffers AS shared_buffers_bytes,
           reads AS reads_total,
           reads_with_probation AS reads_with_probation_total,
           observed_reads AS observed_reads_total,
           modelled_percent::float8 AS modelled_percent,
           read_ms::float8 / 1000 AS read_seconds,
           (caveat_code IS NULL)::int AS trusted
    FROM clocksweep_batch_forecast
  metrics:
    - size_factor: {usage: LABEL, description: "The pool considered, as a multiple of today's"}
    - shared_buffers_bytes: {usage: GAUGE, description: Size of that pool}
    - reads_total: {usage: COUNTER, description: Pages that the server would have read with that pool and its own policy}
    - reads_with_probation_total: {usage: COUNTER, description: The same with probation on}
    - observed_reads_total: {usage: COUNTER, description: Pages that it did read}
    - modelled_percent: {usage: GAUGE, description: Share of the observed reads that the forecast covers}
    - read_seconds: {usage: GAUGE, description: Mean time of a read since the last reset; NaN without track_io_timing}
    - trusted: {usage: GAUGE, description: "1 if this pool's forecast has no caveat, else 0"}

clocksweep_batch_forecast_caveat:
  master: true
  query: |
    SELECT size_factor::text AS size_factor, caveat_code AS code, 1 AS info
    FROM clocksweep_batch_forecast WHERE caveat_code IS NOT NULL
  metrics:
    - size_factor: {usage: LABEL, description: "The pool considered, as a multiple of today's"}
    - code: {usage: LABEL, description: The view's caveat_code}
    - info: {usage: GAUGE, description: 1 while this pool's forecast has that caveat}

# The ten relations that would gain most from twice the pool, under the policy
# in use.  Those that are gone are left out, and those with a caveat, unless it
# only says that scans may gain too, or that probation's saving varies.  One of
# another database goes by its relfilenode.
clocksweep_batch_relation:
  master: true
  query: |
    SELECT coalesce(database, '')::text AS database,
           coalesce(relation::text, relfilenode::text) AS relation,
           sum(CASE WHEN in_use THEN reads_saved_with_probation ELSE reads_saved END)::float8 AS reads_saved,
           sum(buffers)::float8 AS buffers
    FROM clocksweep_batch_relations, clocksweep_batch_probation
    WHERE size_factor = 2 AND coalesce(caveat_code, '') IN ('', 'ring_reads', 'probation_varies')
      AND (relation IS NOT NULL OR database <> current_database())
    GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10
  metrics:
    - database: {usage: LABEL, description: Its database; empty for a shared catalog}
    - relation: {usage: LABEL, description: "Its name, or its relfilenode"}
    - reads_saved: {usage: GAUGE, description: Its reads that twice the pool would have saved since the last reset}
    - buffers: {usage: GAUGE, description: About how many buffers it holds}

# Who wrote the dirty pages that were evicted.  These are means over the last
# five minutes, not counters, since sums fall as the history drops its oldest
# intervals.  No series while the advisor is off.
clocksweep_batch_writes:
  master: true
  query: |
    SELECT sum(backend_writes) / sum(seconds) AS by_backends_per_second,
           sum(writer_writes) / sum(seconds) AS by_writer_per_second,
           sum(writer_stops) / sum(seconds) AS writer_stops_per_second,
           CASE WHEN every(backend_write_ms IS NOT NULL OR backend_writes = 0)
                THEN coalesce(sum(backend_write_ms), 0) / 1000 / sum(seconds) END AS backends_waiting
    FROM clocksweep_batch_intervals
    WHERE started > now() - interval '5 minutes' HAVING sum(seconds) > 0
  metrics:
    - by_backends_per_second: {usage: GAUGE, description: Dirty victims that queries and replay had to write themselves; NaN on 15}
    - by_writer_per_second: {usage: GAUGE, description: Pages that the background writer wrote}
    - writer_stops_per_second: {usage: GAUGE, description: Times that it stopped at bgwriter_lru_maxpages}
    - backends_waiting: {usage: GAUGE, description: Seconds a second that backends waited for those writes; NaN unless all were timed}

# The report's verdicts on the last 25 hours; shrinking needs 24.
clocksweep_batch_verdict:
  master: true
  query: |
    SELECT topic, verdict, coalesce(setting, '') AS setting, coalesce(value, '') AS value, 1 AS info
    FROM clocksweep_batch_verdicts(period => '25 hours')
  metrics:
    - topic: {usage: LABEL, description: "pool, probation, batches, stalls or writer"}
    - verdict: {usage: LABEL, description: The function's verdict}
    - setting: {usage: LABEL, description: "The setting to change, if any"}
    - value: {usage: LABEL, description: Its new value}
    - info: {usage: GAUGE, description: 1 for the present verdict on each topic}

clocksweep_batch_verdict_basis:
  master: true
  query: |
    SELECT topic, reads_now, reads_then, covered_percent::float8 AS covered_percent
    FROM clocksweep_batch_verdicts(period => '25 hours')
  metrics:
    - topic: {usage: LABEL, description: "pool, probation, batches, stalls or writer"}
    - reads_now: {usage: GAUGE, description: Reads a second without the change}
    - reads_then: {usage: GAUGE, description: Reads a second with it}
    - covered_percent: {usage: GAUGE, description: Share of the 25 hours that the verdict rests on}

# Whichever sweep is in use.  NaN while nothing measures it.
clocksweep_batch_stalls:
  master: true
  query: |
    SELECT stalls AS total,
           longest_ms::float8 / 1000 AS longest_seconds,
           extract(epoch FROM last_stall)::float8 AS last_timestamp_seconds
    FROM clocksweep_batch_stalls
  metrics:
    - total: {usage: COUNTER, description: "Searches of over 100,000 ticks"}
    - longest_seconds: {usage: GAUGE, description: About how long the longest search since the last reset took}
    - last_timestamp_seconds: {usage: GAUGE, description: When the last stall was}

clocksweep_batch_probation:
  master: true
  query: |
    SELECT in_use::int AS in_use,
           (current_setting('clocksweep_batch.probation') = 'auto')::int AS auto,
           switches AS switches_total,
           proven_buffers
    FROM clocksweep_batch_probation
  metrics:
    - in_use: {usage: GAUGE, description: "1 if probation chooses the victims, else 0"}
    - auto: {usage: GAUGE, description: "1 if clocksweep_batch.probation is auto, else 0"}
    - switches_total: {usage: COUNTER, description: Changes of in_use}
    - proven_buffers: {usage: GAUGE, description: Buffers that hold a proven page}

clocksweep_batch_probation_reason:
  master: true
  query: |
    SELECT reason_code AS code, 1 AS info FROM clocksweep_batch_probation
  metrics:
    - code: {usage: LABEL, description: The view's reason_code}
    - info: {usage: GAUGE, description: "1 for the reason why probation is in use, or is not"}

# The rest need no extension, so they go on when its views cannot be read.

# No series where nobody has asked for our sweep, by preloading the library or
# by setting this.  Reading a view loads the library into the session, where the
# setting then has its default, so the value alone does not tell.
clocksweep_batch_server:
  master: true
  query: |
    SELECT enabled::bool::int AS enabled
    FROM current_setting('clocksweep_batch.enabled', true) AS enabled
    WHERE enabled <> ''
      AND (current_setting('shared_preload_libraries') ~ 'clocksweep_batch'
           OR NOT EXISTS (SELECT FROM pg_settings
                          WHERE name = 'clocksweep_batch.enabled' AND source = 'default'))
  metrics:
    - enabled: {usage: GAUGE, description: "0 if clocksweep_batch.enabled is set to off, else 1"}

clocksweep_batch_server_buffers:
  master: true
  query: |
    SELECT buffers_alloc AS alloc_total FROM pg_stat_bgwriter
  metrics:
    - alloc_total: {usage: COUNTER, description: "Buffers allocated under either sweep, as in pg_stat_bgwriter"}

# No series unless the advisor was asked for.
clocksweep_batch_advisor:
  master: true
  query: |
    SELECT EXISTS (SELECT FROM pg_stat_activity
                   WHERE backend_type = 'clocksweep_batch advisor')::int AS running
    FROM pg_settings
    WHERE name = 'clocksweep_batch.advisor' AND setting = 'on'
      AND current_setting('shared_preload_libraries') ~ 'clocksweep_batch'
  metrics:
    - running: {usage: GAUGE, description: "1 if the advisor's worker exists, else 0"}

clocksweep_batch_extension:
  master: true
  query: |
    SELECT (installed_version <> default_version)::int AS update_pending
    FROM pg_available_extensions
    WHERE name = 'clocksweep_batch' AND installed_version IS NOT NULL
  metrics:
    - update_pending: {usage: GAUGE, description: "1 if this database has another version of the extension than the files, else 0"}
