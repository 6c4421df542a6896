# The Grafana dashboards, three panels to a row. templates/dashboards.yaml turns them into Grafana's JSON.
serving:
  title: Impasto serving
  panels:
    - title: Traffic
      unit: reqps
      legend: "{{service}} {{method}}"
      query: sum by (service, method) (rate(impasto_requests_total{service=~"orchestrator|gateway"}[2m]))
    - title: Errors
      unit: percentunit
      legend: "{{service}}"
      query: >-
        1 - sum by (service) (rate(impasto_requests_total{code=~"OK|INVALID_ARGUMENT|UNAUTHENTICATED|CANCELLED"}[2m]))
        / sum by (service) (rate(impasto_requests_total[2m]))
    - title: Ready replicas
      unit: none
      legend: "{{service}}"
      query: sum by (service) (impasto_ready)
    - title: Latency by stage, median
      unit: s
      legend: "{{service}}"
      query: histogram_quantile(0.5, sum by (service, le) (rate(impasto_request_seconds_bucket[2m])))
    - title: Latency by stage, 99th percentile
      unit: s
      legend: "{{service}}"
      query: histogram_quantile(0.99, sum by (service, le) (rate(impasto_request_seconds_bucket[2m])))
    - title: Share of capacity in use
      unit: percentunit
      legend: "{{service}}"
      query: sum by (service) (impasto_requests_in_progress) / sum by (service) (impasto_capacity)
    - title: Queue depth
      unit: none
      legend: "{{service}}"
      query: max by (service) (impasto_queue_depth)
    - title: Mean batch size
      unit: none
      legend: "{{service}}"
      query: sum by (service) (rate(impasto_batch_size_sum[2m])) / sum by (service) (rate(impasto_batch_size_count[2m]))
    - title: Share of time that the model is busy
      unit: percentunit
      legend: "{{service}}"
      query: avg by (service) (rate(impasto_model_seconds_sum[2m]))
    - title: TorchServe, median time for a batch
      unit: s
      legend: "{{service}}"
      query: histogram_quantile(0.5, sum by (service, le) (rate(impasto_model_seconds_bucket{backend="torchserve"}[2m])))
    - title: TorchServe failures
      unit: reqps
      legend: "{{service}}"
      query: sum by (service) (rate(impasto_torchserve_failures_total[2m]))
    - title: Bundles that orchestrators ask for
      unit: none
      legend: "{{kind}} {{id}}"
      query: sum by (kind, id) (impasto_bundle{service="orchestrator"})
    - title: Keywords by how they were understood
      unit: percentunit
      legend: "{{how}}"
      query: sum by (how) (rate(impasto_keywords_total[10m])) / scalar(sum(rate(impasto_keywords_total[10m])))
    - title: Emotions served
      unit: reqps
      legend: "{{emotion}}"
      query: sum by (emotion) (rate(impasto_emotions_served_total[10m]))
    - title: GPU use (from NVIDIA's DCGM exporter)
      unit: percent
      legend: "{{Hostname}} {{gpu}}"
      query: avg by (Hostname, gpu) (DCGM_FI_DEV_GPU_UTIL)

training:
  title: Impasto training
  panels:
    - title: Losses
      unit: none
      legend: "{{bundle}} {{figure}}"
      query: max by (bundle, figure) (last_over_time(ray_impasto_training{figure!~"images/s|validation|progress"}[10m]))
    - title: Images a second
      unit: none
      legend: "{{bundle}}"
      query: max by (bundle) (last_over_time(ray_impasto_training{figure="images/s"}[10m]))
    - title: Validation score (lower is better)
      unit: none
      legend: "{{bundle}}"
      query: max by (bundle) (last_over_time(ray_impasto_training{figure="validation"}[10m]))
    - title: Share of the budget spent
      unit: percentunit
      legend: "{{bundle}}"
      query: max by (bundle) (last_over_time(ray_impasto_training{figure="progress"}[10m]))
