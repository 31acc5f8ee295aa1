# Alerts on the metrics of exporter-queries.yaml; see docs/monitoring.md.
groups:
  # None of these fires for a server that has clocksweep_batch.enabled = off.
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

      - alert: ClocksweepAllPinned
        expr: |
          increase(clocksweep_batch_all_pinned_scans_total[15m]) > 0
            and clocksweep_batch_active == 1
        labels:
          severity: warning
        annotations:
          summary: Nearly every buffer was pinned; raise shared_buffers, or run fewer queries at once.

  # These fire whichever sweep is in use, so on stock servers too.
  - name: clocksweep_batch_any_server
    rules:
      # Not increase(), which gives NaN if its range begins before anything
      # measured.  The least value skips NaN, and after a restart it is 0.
      - alert: ClocksweepStalls
        expr: |
          clocksweep_batch_stalls_total > min_over_time(clocksweep_batch_stalls_total[15m])
        labels:
          severity: warning
        annotations:
          summary: A search for a buffer took over 100,000 ticks; see "p99 spikes" in the runbook.

      # A worker that hangs is still a process, so ask the forecast as well.
      - alert: ClocksweepAdvisorDown
        expr: |
          clocksweep_batch_advisor_running == 0
            or clocksweep_batch_advisor_running
              and ignoring (size_factor, code)
                clocksweep_batch_forecast_caveat_info{code=~"not_running|behind"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The advisor is on, but its worker is gone or stuck; see the server's log and max_worker_processes.

      - alert: ClocksweepUpdatePending
        expr: clocksweep_batch_extension_update_pending == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The extension's files are of another version; restart every node, then run ALTER EXTENSION clocksweep_batch UPDATE.
