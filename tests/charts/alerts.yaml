# promtool test rules tests/charts/alerts.yaml
rule_files: [../../charts/impasto/files/alerts.yaml]

tests:
  - name: a service is down only when no replica is ready, or all have gone
    interval: 1m
    input_series:
      - { series: 'impasto_ready{service="stage-1", pod="a"}', values: 0x20 }
      - { series: 'impasto_ready{service="stage-1", pod="b"}', values: 1x20 }
      - { series: 'impasto_ready{service="stage-2", pod="c"}', values: 1 0x19 }
      - { series: 'impasto_ready{service="tagger", pod="d"}', values: 1 1 stale }
    alert_rule_test:
      - { eval_time: 3m, alertname: ImpastoServiceNotReady }
      - eval_time: 15m
        alertname: ImpastoServiceNotReady
        exp_alerts:
          - exp_labels: { service: stage-2, severity: critical }
            exp_annotations: { summary: No replica of stage-2 is ready }
          - exp_labels: { service: tagger, severity: critical }
            exp_annotations: { summary: No replica of tagger is ready }

  - name: callers' mistakes are not our errors
    interval: 1m
    input_series:
      - { series: 'impasto_requests_total{service="orchestrator", code="OK"}', values: 0+100x20 }
      - { series: 'impasto_requests_total{service="orchestrator", code="INVALID_ARGUMENT"}', values: 0+50x20 }
      - { series: 'impasto_requests_total{service="orchestrator", code="RESOURCE_EXHAUSTED"}', values: 0+5x20 }
      - { series: 'impasto_requests_total{service="tagger", code="OK"}', values: 0+100x20 }
      - { series: 'impasto_requests_total{service="tagger", code="UNAVAILABLE"}', values: 0+5x20 }
    alert_rule_test:
      - eval_time: 15m
        alertname: ImpastoErrors
        exp_alerts:
          - exp_labels: { service: tagger, severity: critical }
            exp_annotations: { summary: Over 2% of calls to tagger fail }
      - eval_time: 15m
        alertname: ImpastoSheddingLoad
        exp_alerts:
          - exp_labels: { service: orchestrator, severity: warning }
            exp_annotations: { summary: orchestrator refuses calls for lack of capacity }

  - name: slow and untagged paintings
    interval: 1m
    input_series:
      - { series: 'impasto_request_seconds_bucket{method="Paint", le="2"}', values: 0+95x20 }
      - { series: 'impasto_request_seconds_bucket{method="Paint", le="5"}', values: 0+100x20 }
      - { series: 'impasto_request_seconds_bucket{method="Paint", le="+Inf"}', values: 0+100x20 }
      - { series: impasto_tags_missing_total, values: 0+1x20 }
    alert_rule_test:
      - eval_time: 15m
        alertname: ImpastoSlowPaintings
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: One Paint call in a hundred takes over 2 seconds }
      - eval_time: 15m
        alertname: ImpastoTagsMissing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Paintings are delivered without their tags }
