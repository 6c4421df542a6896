# Two replicas of everything, autoscaling, the Prometheus operator, and the heaviest models on GPUs.
defaults:
  replicas: 2
  resources:
    requests: { cpu: 1 }
  autoscaling:
    enabled: true

services:
  stage-3: { gpu: true }
  tagger: { gpu: true }

gpu:
  resource: nvidia.com/gpu.shared

monitoring:
  annotations: false
  operator: true
