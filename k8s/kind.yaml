# kind create cluster --config k8s/kind.yaml
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
name: impasto
nodes:
  - role: control-plane
