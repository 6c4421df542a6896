# One Ray node with no operator, for `impasto train --address`. It needs storage.yaml's claim, and a token:
#   kubectl create secret generic ray --from-literal RAY_AUTH_TOKEN=$(openssl rand -hex 32)
apiVersion: apps/v1
kind: Deployment
metadata: { name: ray }
spec:
  selector: { matchLabels: { app: ray } }
  template:
    metadata:
      labels: { app: ray }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: ray
          image: localhost/impasto-training:0.1.0
          command: [ray, start, --head, --block, --dashboard-host=0.0.0.0, --metrics-export-port=8080, --object-store-memory=100000000]
          env: [{ name: RAY_AUTH_SKIP_METRICS, value: "1" }] # Prometheus must not hold a token that can run code
          envFrom: [{ secretRef: { name: ray } }]
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          readinessProbe: { tcpSocket: { port: 8265 }, periodSeconds: 2 }
          volumeMounts: [{ name: data, mountPath: /data }]
      volumes: [{ name: data, persistentVolumeClaim: { claimName: impasto-data } }]
---
apiVersion: v1
kind: Service
metadata: { name: ray }
spec:
  selector: { app: ray }
  ports: [{ port: 8265 }]
