# For "promtool test rules".  Each instance is one case.
rule_files:
  - ../../examples/prometheus-rules.yaml

tests:
  - name: expected to be active, but not known to be
    interval: 1m
    input_series:
      - {series: 'up{instance="restarts"}', values: 1x180}
      - {series: 'clocksweep_batch_server_enabled{instance="restarts"}', values: 1x9 stale _ 1x168}
      - {series: 'clocksweep_batch_active{instance="restarts"}', values: 1x9 stale _ 1x168}

      - {series: 'up{instance="view-gone"}', values: 1x180}
      - {series: 'clocksweep_batch_server_enabled{instance="view-gone"}', values: 1x180}
      - {series: 'clocksweep_batch_active{instance="view-gone"}', values: 0x29 stale}

      - {series: 'up{instance="exporter-down"}', values: 1x29 0x150}
      - {series: 'clocksweep_batch_server_enabled{instance="exporter-down"}', values: 1x29 stale}
      - {series: 'clocksweep_batch_active{instance="exporter-down"}', values: 1x29 stale}

      - {series: 'up{instance="retired"}', values: 1x29 stale}
      - {series: 'clocksweep_batch_server_enabled{instance="retired"}', values: 1x29 stale}
      - {series: 'clocksweep_batch_active{instance="retired"}', values: 1x29 stale}

      - {series: 'up{instance="rolled-back"}', values: 1x180}
      - {series: 'clocksweep_batch_server_enabled{instance="rolled-back"}', values: 1x19 0x9 stale}
      - {series: 'clocksweep_batch_active{instance="rolled-back"}', values: 1x19 0x9 stale}

      - {series: 'up{instance="unrelated"}', values: 1x180}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - &view_gone {labels: '{alertname="ClocksweepNotKnownActive", instance="view-gone"}', value: 1}
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - *view_gone
          - {labels: '{alertname="ClocksweepNotKnownActive", instance="exporter-down"}', value: 1}

  - name: pinned pools
    interval: 1m
    input_series:
      - {series: 'clocksweep_batch_active{instance="once"}', values: 1x60}
      - {series: 'clocksweep_batch_all_pinned_scans_total{instance="once"}', values: 0x9 1x50}

      - {series: 'clocksweep_batch_active{instance="switched-off"}', values: 1x9 0x50}
      - {series: 'clocksweep_batch_all_pinned_scans_total{instance="switched-off"}', values: 0+1x9 9x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="ClocksweepAllPinned", instance="once"}', value: 1}
      - expr: *firing
        eval_time: 1h
        exp_samples: []

  - name: stalls under either sweep
    interval: 1m
    input_series:
      - {series: 'clocksweep_batch_stalls_total{instance="once"}', values: 0x9 1x50}
      - {series: 'clocksweep_batch_stalls_total{instance="again"}', values: 0+1x60}
      - {series: 'clocksweep_batch_stalls_total{instance="long-ago"}', values: 7x60}
      - {series: 'clocksweep_batch_stalls_total{instance="reset"}', values: 7x9 0x50}
      - {series: 'clocksweep_batch_stalls_total{instance="unmeasured"}', values: NaN NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'clocksweep_batch_stalls_total{instance="newly-measured"}', values: NaN NaN NaN 0x6 1x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - &stalls_again {labels: '{alertname="ClocksweepStalls", instance="again"}', value: 1}
          - {labels: '{alertname="ClocksweepStalls", instance="once"}', value: 1}
          - {labels: '{alertname="ClocksweepStalls", instance="newly-measured"}', value: 1}
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - *stalls_again

  - name: the advisor, the extension's version and probation
    interval: 1m
    input_series:
      - {series: 'clocksweep_batch_advisor_running{instance="dead"}', values: 0x120}
      - {series: 'clocksweep_batch_advisor_running{instance="restarted"}', values: 1x26 0x3 1x90}
      - {series: 'clocksweep_batch_advisor_running{instance="stuck"}', values: 1x120}
      - {series: 'clocksweep_batch_forecast_caveat_info{instance="stuck", size_factor="1", code="behind"}', values: 1x120}
      - {series: 'clocksweep_batch_forecast_caveat_info{instance="stuck", size_factor="2", code="behind"}', values: 1x120}
      - {series: 'clocksweep_batch_advisor_running{instance="learning"}', values: 1x120}
      - {series: 'clocksweep_batch_forecast_caveat_info{instance="learning", size_factor="1", code="learning"}', values: 1x120}

      - {series: 'clocksweep_batch_extension_update_pending{instance="forgotten"}', values: 1x120}
      - {series: 'clocksweep_batch_extension_update_pending{instance="updated"}', values: 1x40 0x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - &dead {labels: '{alertname="ClocksweepAdvisorDown", instance="dead"}', value: 1}
          - &stuck {labels: '{alertname="ClocksweepAdvisorDown", instance="stuck"}', value: 1}
      - expr: *firing
        eval_time: 2h
        exp_samples:
          - *dead
          - *stuck
          - {labels: '{alertname="ClocksweepUpdatePending", instance="forgotten"}', value: 1}
