apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-pattern
  labels: { app.kubernetes.io/name: impasto-training, app.kubernetes.io/instance: {{ .Release.Name | quote }} }
data:
  rayjob.json: {{ include "training.rayjob" . | fromYaml | toJson | quote }}
