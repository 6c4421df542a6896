apiVersion: v1
kind: Namespace
metadata:
  name: impasto
  labels:
    pod-security.kubernetes.io/enforce: restricted
