groups:
  - name: impasto
    rules:
      - alert: ImpastoServiceNotReady
        expr: max by (namespace, service) (max_over_time(impasto_ready[1h])) unless max by (namespace, service) (impasto_ready) == 1
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "No replica of {{ $labels.service }} is ready" }
      - alert: ImpastoErrors
        expr: |
          sum by (namespace, service) (rate(impasto_requests_total{code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED|FAILED_PRECONDITION"}[5m]))
            > 0.02 * sum by (namespace, service) (rate(impasto_requests_total[5m]))
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "Over 2% of calls to {{ $labels.service }} fail" }
      - alert: ImpastoSheddingLoad
        expr: sum by (namespace, service) (rate(impasto_requests_total{code="RESOURCE_EXHAUSTED"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.service }} refuses calls for lack of capacity" }
      - alert: ImpastoSlowPaintings
        expr: |
          histogram_quantile(0.99, sum by (namespace, le) (rate(impasto_request_seconds_bucket{method="Paint"}[5m]))) > 2
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "One Paint call in a hundred takes over 2 seconds" }
      - alert: ImpastoTagsMissing
        expr: sum by (namespace) (rate(impasto_tags_missing_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Paintings are delivered without their tags" }
