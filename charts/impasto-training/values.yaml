image:
  repository: localhost/impasto-training
  tag: "" # the chart's appVersion; for GPU workers, the one that ends in -cuda
  pullPolicy: IfNotPresent
  pullSecrets: []

# What follows `impasto train`, as in [painter, /data/pictures, -o, /data/mine, --minutes, "240"].
# With none, the chart only installs the pattern that `impasto train --kubernetes` makes its jobs from.
arguments: []

# Collections, checkpoints and bundles are on a claim that every node can write, at /data, or on S3.
storage:
  existingClaim: ""
  s3Secret: "" # a Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, if needed, AWS_ENDPOINT_URL

head: # prepares the collection and exports the bundle
  resources:
    requests: { cpu: 1, memory: 4Gi }
    limits: { cpu: 4, memory: 8Gi }

workers:
  replicas: 2
  resources: # for a GPU, add nvidia.com/gpu: 1 to the limits
    requests: { cpu: 2, memory: 3Gi }
    limits: { cpu: 2, memory: 6Gi }
  nodeSelector: {}
  tolerations: []

retries: 2 # each goes on from the last checkpoint
deadlineHours: 24

networkPolicy:
  enabled: true # closes all but the Jobs API, which demands a token, and the metrics
  scrapers:
    - podSelector: {}
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
