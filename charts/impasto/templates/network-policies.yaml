{{- if .Values.networkPolicy.enabled }}
{{- range $role, $_ := include "impasto.services" . | fromYaml }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "impasto.metadata" (list $ $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "impasto.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: metrics }]
      from: {{ toJson $.Values.networkPolicy.scrapers }}
    {{- if eq $role "gateway" }}
    - ports: [{ port: http }]
      {{- if not $.Values.ingress.enabled }}
      from: {{ toJson $.Values.networkPolicy.clients }}
      {{- end }}
    {{- else }}
    - ports: [{ port: grpc }]
      from:
        {{- range ternary (list "gateway" "test") (list "orchestrator") (eq $role "orchestrator") }}
        - podSelector:
            matchLabels: {{- include "impasto.selector" (list $ .) | nindent 14 }}
        {{- end }}
        {{- if eq $role "orchestrator" }}
        {{- toYaml $.Values.networkPolicy.clients | nindent 8 }}
        {{- end }}
    {{- end }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: impasto, app.kubernetes.io/instance: {{ $.Release.Name | quote }} }
    {{- if and $.Values.store.s3 (ne $role "gateway") }}
    - to: [{ ipBlock: { cidr: 0.0.0.0/0 } }, { namespaceSelector: {} }] # S3 has no fixed address
    {{- end }}
{{- end }}
{{- end }}
