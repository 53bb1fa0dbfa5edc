# For `promtool test rules`, which deploy.test.ts runs.
rule_files: [../../deploy/prometheus-rules.yaml]

tests:
  - name: pipelines that are busy, idle, catching up or briefly retrying raise nothing
    interval: 1m
    input_series:
      - { series: 'up{job="sidestream", instance="a"}', values: 1x10 0 1x20 }
      - { series: 'sidestream_in_total{job="sidestream", pipeline="busy"}', values: 0+6000000x30 }
      - { series: 'sidestream_lag_offsets{job="sidestream", pipeline="busy"}', values: 50000x30 }
      - { series: 'sidestream_in_total{job="sidestream", pipeline="idle"}', values: 7x30 }
      - { series: 'sidestream_lag_offsets{job="sidestream", pipeline="idle"}', values: 0x30 }
      - { series: 'sidestream_in_total{job="sidestream", pipeline="backlog"}', values: 0+1000x30 }
      - { series: 'sidestream_lag_offsets{job="sidestream", pipeline="backlog"}', values: 90000-900x30 }
      - { series: 'sidestream_state{job="sidestream", pipeline="backlog", state="catching-up"}', values: 1x30 }
      - { series: 'sidestream_state{job="sidestream", pipeline="busy", state="retrying"}', values: 0x27 1x2 }
      - { series: 'sidestream_warning{job="sidestream", pipeline="busy", code="rejecting"}', values: 0x30 }
    promql_expr_test:
      - { expr: 'max_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 30m, exp_samples: [] }

  - name: each fault raises its own alert and no other, once for all instances
    interval: 1m
    input_series:
      - { series: 'up{job="sidestream", instance="a"}', values: 1x30 }
      - { series: 'up{job="sidestream", instance="c"}', values: 1x10 0x20 }
      - { series: 'sidestream_in_total{job="sidestream", instance="a", pipeline="stalled"}', values: 0+60x10 600x20 }
      - { series: 'sidestream_lag_offsets{job="sidestream", instance="a", pipeline="stalled"}', values: 0x10 40x20 }
      - { series: 'sidestream_in_total{job="sidestream", instance="a", pipeline="slow"}', values: 0+600x30 }
      - { series: 'sidestream_in_total{job="sidestream", instance="b", pipeline="slow"}', values: 0+600x30 }
      - { series: 'sidestream_lag_offsets{job="sidestream", instance="a", pipeline="slow"}', values: 0+100x30 }
      - { series: 'sidestream_lag_offsets{job="sidestream", instance="b", pipeline="slow"}', values: 0+100x30 }
      - {
          series: 'sidestream_state{job="sidestream", instance="a", pipeline="cut", state="retrying"}',
          values: 1x27 0x2,
        }
      - { series: 'sidestream_state{job="sidestream", instance="a", pipeline="cut", state="failed"}', values: 0x27 1x2 }
      - { series: 'sidestream_warning{job="sidestream", instance="a", pipeline="bad", code="rejecting"}', values: 1x30 }
      - { series: 'sidestream_warning{job="sidestream", instance="b", pipeline="bad", code="rejecting"}', values: 1x30 }
      - { series: 'sidestream_warning{job="sidestream", pipeline="held", code="open_transaction"}', values: 1x30 }
    promql_expr_test:
      - expr: count by (alertname, pipeline) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SidestreamDown"}', value: 1 }
          - { labels: '{alertname="SidestreamNotRunning", pipeline="cut"}', value: 1 }
          - { labels: '{alertname="SidestreamStalled", pipeline="stalled"}', value: 1 }
          - { labels: '{alertname="SidestreamSourceBlocked", pipeline="held"}', value: 1 }
          - { labels: '{alertname="SidestreamLagging", pipeline="slow"}', value: 1 }
          - { labels: '{alertname="SidestreamRejecting", pipeline="bad"}', value: 1 }

  - name: no instance at all
    interval: 1m
    alert_rule_test:
      - alertname: SidestreamDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: sidestream, severity: critical }
            exp_annotations: { summary: Sidestream does not answer. }
