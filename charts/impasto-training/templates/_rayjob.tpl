{{/* A pod of the job. Takes (list $ values). */}}
{{- define "training.pod" -}}
{{- $ := first . -}}
metadata:
  labels: { app.kubernetes.io/name: impasto-training, app.kubernetes.io/instance: {{ $.Release.Name | quote }} }
  annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
spec:
  automountServiceAccountToken: false
  imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
  nodeSelector: {{ (last .).nodeSelector | default dict | toJson }}
  tolerations: {{ (last .).tolerations | default list | toJson }}
  securityContext: { runAsNonRoot: true, fsGroup: 1000, seccompProfile: { type: RuntimeDefault } }
  containers:
    - name: ray
      image: {{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}
      imagePullPolicy: {{ $.Values.image.pullPolicy }}
      resources: {{ toJson (last .).resources }}
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
      env: [{ name: RAY_AUTH_SKIP_METRICS, value: "1" }] # Prometheus must not hold a token that can run code
      {{- with $.Values.storage.s3Secret }}
      envFrom: [{ secretRef: { name: {{ . }} } }]
      {{- end }}
      {{- with $.Values.storage.existingClaim }}
      volumeMounts: [{ name: data, mountPath: /data }]
  volumes: [{ name: data, persistentVolumeClaim: { claimName: {{ . }} } }]
      {{- end }}
{{- end }}

{{- define "training.rayjob" -}}
{{- $words := list }}
{{- range .Values.arguments }}
{{- $words = replace "'" `'"'"'` . | squote | append $words }}
{{- end -}}
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: {{ .Release.Name }}-{{ .Release.Revision }}
spec:
  entrypoint: {{ printf "impasto train %s --workers %v" (join " " $words) .Values.workers.replicas | quote }}
  backoffLimit: {{ .Values.retries }}
  activeDeadlineSeconds: {{ mul .Values.deadlineHours 3600 }}
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 60 # time for Prometheus to read the last figures
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: { mode: token }
    headGroupSpec:
      rayStartParams: { num-cpus: "0" }
      template: {{- include "training.pod" (list . .Values.head) | nindent 8 }}
    workerGroupSpecs:
      - groupName: workers
        replicas: {{ .Values.workers.replicas }}
        rayStartParams: {}
        template: {{- include "training.pod" (list . .Values.workers) | nindent 10 }}
{{- end }}
