{{- if .Values.monitoring.dashboards }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "impasto.metadata" (list . "dashboards") | nindent 2 }}
    grafana_dashboard: "1"
data:
  {{- range $name, $dashboard := .Files.Get "files/dashboards.yaml" | fromYaml }}
  impasto-{{ $name }}.json: {{ include "impasto.dashboard" (list $name $dashboard) | fromYaml | toJson | quote }}
  {{- end }}
{{- end }}

{{- define "impasto.dashboard" -}}
uid: impasto-{{ first . }}
title: {{ (last .).title }}
schemaVersion: 39
refresh: 30s
time: { from: now-1h, to: now }
templating:
  list: [{ name: source, label: Prometheus, type: datasource, query: prometheus }]
panels:
  {{- range $place, $panel := (last .).panels }}
  - id: {{ add1 $place }}
    type: timeseries
    title: {{ $panel.title | quote }}
    datasource: { type: prometheus, uid: "${source}" }
    gridPos: { w: 8, h: 8, x: {{ mul 8 (mod $place 3) }}, "y": {{ mul 8 (div $place 3) }} }
    fieldConfig: { defaults: { unit: {{ $panel.unit }} }, overrides: [] }
    targets: [{ refId: A, expr: {{ trim $panel.query | quote }}, legendFormat: {{ $panel.legend | quote }} }]
  {{- end }}
{{- end }}
