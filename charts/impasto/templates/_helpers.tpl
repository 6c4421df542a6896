{{/* The enabled services, as YAML: each role with its values laid over the defaults. */}}
{{- define "impasto.services" -}}
{{- range $role, $own := .Values.services }}
{{- $values := mergeOverwrite (deepCopy $.Values.defaults) $own }}
{{- if $values.enabled }}
{{ dict $role $values | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list $ role). */}}
{{- define "impasto.selector" -}}
app.kubernetes.io/name: impasto
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ role). */}}
{{- define "impasto.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels:
  {{- include "impasto.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* Takes (list $ gpu). */}}
{{- define "impasto.container" -}}
{{- $values := (first .).Values }}
{{- $tag := $values.image.tag | default (first .).Chart.AppVersion -}}
image: {{ $values.image.repository }}:{{ ternary ($values.gpu.imageTag | default (print $tag "-cuda")) $tag (last .) }}
imagePullPolicy: {{ $values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
env:
  - name: IMPASTO_API_KEY
    valueFrom:
      secretKeyRef: { name: {{ $values.apiKeySecret | default (print (first .).Release.Name "-key") }}, key: key }
{{- end }}

{{- define "impasto.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* A service's arguments, as YAML. Takes (list $ role values). */}}
{{- define "impasto.arguments" -}}
{{- $ := first . }}
{{- $role := index . 1 -}}
- service
- {{ $role }}
- --host=0.0.0.0
- --port={{ ternary 8000 50051 (eq $role "gateway") }}
- --metrics-port=9464
{{- with (last .).capacity }}
- --capacity={{ . }}
{{- end }}
{{- if eq $role "gateway" }}
- --peer=orchestrator={{ $.Release.Name }}-orchestrator:50051
{{- if $.Values.collection.existingClaim }}
- --collection=/collection
{{- end }}
{{- else }}
{{- with $.Values.store.s3 | default (ternary "/store" "" (ne $.Values.store.existingClaim "")) }}
- {{ print "--store=" . | quote }}
{{- end }}
{{- if eq $role "orchestrator" }}
{{- range list "embedding" "stage-1" "stage-2" "stage-3" "tagger" }}
- --peer={{ . }}={{ $.Release.Name }}-{{ . }}:50051
{{- end }}
{{- range $kind, $bundle := pick $.Values "painter" "tagger" }}
{{- with $bundle }}
- {{ printf "--%s=%s" $kind . | quote }}
{{- end }}
{{- end }}
{{- else }}
- --backend={{ $.Values.backend }}
{{- end }}
{{- end }}
{{- end }}
