{{- range $role, $_ := include "impasto.services" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "impasto.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "impasto.selector" (list $ $role) | nindent 6 }}
{{- end }}
