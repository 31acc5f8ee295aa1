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

  - name: stalls and pinned pools
    interval: 1m
    input_series:
      - {series: 'clocksweep_batch_active{instance="once"}', values: 1x60}
      - {series: 'clocksweep_batch_clock_longest_sweep{instance="once"}', values: 9x9 500000x50}
      - {series: 'clocksweep_batch_long_sweeps_total{instance="once"}', values: 0x9 1x50}
      - {series: 'clocksweep_batch_all_pinned_scans_total{instance="once"}', values: 0x9 1x50}

      - {series: 'clocksweep_batch_active{instance="again"}', values: 1x60}
      - {series: 'clocksweep_batch_clock_longest_sweep{instance="again"}', values: 500000x60}
      - {series: 'clocksweep_batch_long_sweeps_total{instance="again"}', values: 0+1x60}

      - {series: 'clocksweep_batch_active{instance="bounded"}', values: 1x60}
      - {series: 'clocksweep_batch_clock_longest_sweep{instance="bounded"}', values: 4096x60}
      - {series: 'clocksweep_batch_long_sweeps_total{instance="bounded"}', values: 0+9x60}

      - {series: 'clocksweep_batch_active{instance="switched-off"}', values: 1x9 0x50}
      - {series: 'clocksweep_batch_clock_longest_sweep{instance="switched-off"}', values: 500000x60}
      - {series: 'clocksweep_batch_long_sweeps_total{instance="switched-off"}', values: 0+1x9 9x50}
      - {series: 'clocksweep_batch_all_pinned_scans_total{instance="switched-off"}', values: 0+1x9 9x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - &again {labels: '{alertname="ClocksweepSearchesStall", instance="again"}', value: 1}
          - {labels: '{alertname="ClocksweepSearchesStall", instance="once"}', value: 1}
          - {labels: '{alertname="ClocksweepAllPinned", instance="once"}', value: 1}
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - *again
