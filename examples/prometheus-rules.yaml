# Alerts on the metrics of exporter-queries.yaml; see docs/monitoring.md.
# None fires for a server that has clocksweep_batch.enabled = off.
groups:
  - name: clocksweep_batch
    rules:
      # Not "active == 0", which resolves when the view becomes unreadable.
      # The setting is remembered in case the server or the exporter is down,
      # for as long as Prometheus has the target, and at most a week.
      - alert: ClocksweepNotKnownActive
        expr: |
          last_over_time(clocksweep_batch_server_enabled[1w]) == 1
            and on (job, instance) up
            unless clocksweep_batch_active == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The batched sweep is enabled, but inactive or unreadable; see clocksweep_batch_status.inactive_reason.

      # 100,000 ticks take about a millisecond.  The record stands until a
      # reset, so it counts only while long searches go on.
      - alert: ClocksweepSearchesStall
        expr: |
          clocksweep_batch_clock_longest_sweep > 100000
            and increase(clocksweep_batch_long_sweeps_total[15m]) > 0
            and clocksweep_batch_active == 1
        labels:
          severity: warning
        annotations:
          summary: A search for a buffer took over 100,000 ticks; see "p99 spikes" in the runbook.

      - alert: ClocksweepAllPinned
        expr: |
          increase(clocksweep_batch_all_pinned_scans_total[15m]) > 0
            and clocksweep_batch_active == 1
        labels:
          severity: warning
        annotations:
          summary: Nearly every buffer was pinned; raise shared_buffers, or run fewer queries at once.
