apiVersion: v2
name: impasto
description: Keywords to paintings, and paintings to themes and emotions, as gRPC services
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
