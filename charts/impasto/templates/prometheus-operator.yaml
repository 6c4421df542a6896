{{- if .Values.monitoring.operator }}
{{- $metadata := include "impasto.metadata" (list . "monitoring") | fromYaml | merge (dict "labels" .Values.monitoring.labels) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: impasto, app.kubernetes.io/instance: {{ .Release.Name | quote }} }
  endpoints:
    - { port: metrics, honorLabels: true } # the operator has a `service` label of its own
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
