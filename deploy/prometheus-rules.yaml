# Every instance reports the whole pipeline's totals, so these rules take the max over instances, never the sum.
groups:
  - name: sidestream
    rules:
      - alert: SidestreamDown
        expr: up{job="sidestream"} == 0 or absent(up{job="sidestream"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Sidestream does not answer{{ with $labels.instance }} at {{ . }}{{ end }}.

      # Lag is that of the last commit, and stays as it was while the brokers are away. The state tells of that.
      - alert: SidestreamNotRunning
        expr: sum by (job, instance, pipeline) (sidestream_state{state=~"starting|retrying|failed"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.pipeline }} is not running on {{ $labels.instance }}. Its page and its log say why."

      - alert: SidestreamStalled
        expr: |
          max by (job, pipeline) (sidestream_lag_offsets) > 0
            and max by (job, pipeline) (rate(sidestream_in_total[5m])) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.pipeline }} has records waiting and commits none."

      # Lag ends at the last stable offset, so it leaves out what waits behind an open transaction.
      - alert: SidestreamSourceBlocked
        expr: max by (job, pipeline) (sidestream_warning{code="open_transaction"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.pipeline }} waits for a transaction that a producer has left open."

      # In seconds of work, so that one limit suits any rate. A backlog that shrinks needs nobody.
      - alert: SidestreamLagging
        expr: |
          max by (job, pipeline) (sidestream_lag_offsets)
            / (max by (job, pipeline) (rate(sidestream_in_total[5m])) > 0) > 60
            and max by (job, pipeline) (deriv(sidestream_lag_offsets[10m])) >= 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.pipeline }} is over a minute behind and is not catching up."

      - alert: SidestreamRejecting
        expr: max by (job, pipeline) (sidestream_warning{code="rejecting"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.pipeline }} rejects many of its records. Its page shows examples."
