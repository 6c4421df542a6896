# These values run the starter models on a small CPU cluster. values-production.yaml shows a larger set-up.

image:
  repository: localhost/impasto # as `make images` names it; use your registry's name once it is pushed
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# torchserve runs a TorchServe on loopback in each model pod; local runs the model in the service itself.
backend: torchserve

# The name or id of a bundle in the store, or "" for the starter. A change restarts only the orchestrator.
painter: ""
tagger: ""

# Where other bundles are, one in each subfolder: a claim that every node can read, or S3.
store:
  existingClaim: ""
  s3: "" # s3://bucket/bundles
  s3Secret: "" # a Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, if needed, AWS_ENDPOINT_URL

# A Secret with the entry `key`. Without one, a key is made on install and kept through upgrades.
apiKeySecret: ""

# How long a pod goes on serving once it is told to stop. It must outlast the cluster's DNS cache
# (30 s under kubeadm) and then a connection's 10 s, so that callers have found its successor.
lingerSeconds: 45

# What every service gets, unless its own entry under `services` says otherwise.
defaults:
  enabled: true
  replicas: 1
  capacity: 0 # calls in progress, beyond which more are refused; 0 is the service's own default
  resources:
    requests: { cpu: 100m, memory: 640Mi }
    limits: { cpu: 2, memory: 2Gi } # a service starts as many threads as this allows
  autoscaling:
    enabled: false # needs metrics-server
    maxReplicas: 8
    cpuUtilization: 70 # percent of the request
  nodeSelector: {}
  tolerations: []
  gpu: false

services:
  orchestrator:
    resources: { requests: { memory: 160Mi }, limits: { memory: 4Gi } } # a 250 megapixel upload takes over 1 GiB
  embedding: {}
  stage-1: {}
  stage-2: {}
  stage-3: {}
  tagger:
    resources: { requests: { memory: 1Gi }, limits: { memory: 3Gi } }
  gateway: # the studio and the HTTP API
    resources: { requests: { memory: 160Mi }, limits: { memory: 4Gi } }

# For the services that have `gpu: true`.
gpu:
  imageTag: "" # the image's tag with -cuda after it
  # A stage needs only a sliver of a card. To share one, turn on time-slicing in NVIDIA's device plugin and
  # name nvidia.com/gpu.shared here, or name a MIG profile such as nvidia.com/mig-1g.10gb.
  resource: nvidia.com/gpu
  runtimeClassName: ""
  nodeSelector: {}
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }

# An indexed folder for the studio to search.
collection:
  existingClaim: ""
  subPath: ""

ingress: # to the gateway
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may call the orchestrator and the gateway. With the Ingress on, anyone may call the gateway.
  clients:
    - podSelector: {}
  # Who may read metrics.
  scrapers:
    - podSelector: {}
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }

monitoring:
  annotations: true # prometheus.io/scrape on each pod
  dashboards: true # ConfigMaps for Grafana's sidecar
  operator: false # a ServiceMonitor and a PrometheusRule
  labels: {} # what your Prometheus selects those by
