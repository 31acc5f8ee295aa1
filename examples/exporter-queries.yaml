# For prometheus-postgres-exporter --extend.query-path; see docs/monitoring.md.
# The exporter's role needs pg_monitor, and its database the extension.
clocksweep_batch:
  # The figures are the whole cluster's, so do not ask in every database.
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
    - active:
        usage: GAUGE
        description: 1 if the batched sweep is in use, else 0
    - batch_size_limit:
        usage: GAUGE
        description: Most ticks in one claim
    - buffers:
        usage: GAUGE
        description: Buffers in the pool
    - held_buffers:
        usage: GAUGE
        description: Ticks that processes have claimed and not yet walked
    - abandoned_buffers:
        usage: GAUGE
        description: Ticks that were given up and not yet adopted
    - max_passes_behind:
        usage: GAUGE
        description: Passes by which the hand is ahead of the oldest waiting tick
    - allocations_total:
        usage: COUNTER
        description: Buffers that the sweep has handed out
    - ticks_total:
        usage: COUNTER
        description: Buffers that the sweep has looked at
    - claims_total:
        usage: COUNTER
        description: Batches claimed from the hand
    - adoptions_total:
        usage: COUNTER
        description: Abandoned batches taken over
    - long_sweeps_total:
        usage: COUNTER
        description: Allocations that took over 1024 ticks
    - all_pinned_scans_total:
        usage: COUNTER
        description: Searches of the whole pool for an unpinned buffer
