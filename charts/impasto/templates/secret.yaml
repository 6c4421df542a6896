{{- if not .Values.apiKeySecret }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-key") }}
apiVersion: v1
kind: Secret
metadata: {{- include "impasto.metadata" (list . "key") | nindent 2 }}
data:
  key: {{ dig "data" "key" (randAlphaNum 40 | b64enc) $existing }}
{{- end }}
