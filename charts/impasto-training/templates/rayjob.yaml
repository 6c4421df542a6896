{{- if .Values.arguments }}
{{ include "training.rayjob" . }}
{{- end }}
