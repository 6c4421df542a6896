{{- range $role, $values := include "impasto.services" . | fromYaml }}
{{- $self := list $ $role }}
{{- $gateway := eq $role "gateway" }}
{{- $claim := ternary $.Values.collection.existingClaim $.Values.store.existingClaim $gateway }}
{{- $resources := deepCopy $values.resources }}
{{- if $values.gpu }}
{{- $resources = mergeOverwrite $resources (dict "limits" (dict $.Values.gpu.resource 1)) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "impasto.metadata" $self | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "impasto.selector" $self | nindent 6 }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      labels: {{- include "impasto.selector" $self | nindent 8 }}
      {{- if $.Values.monitoring.annotations }}
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
      {{- end }}
    spec:
      {{- include "impasto.pod" $ | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $.Values.lingerSeconds 35 }}
      {{- if $values.gpu }}
      nodeSelector: {{ merge (dict) $values.nodeSelector $.Values.gpu.nodeSelector | toJson }}
      tolerations: {{ concat $values.tolerations $.Values.gpu.tolerations | toJson }}
      {{- with $.Values.gpu.runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      {{- else }}
      nodeSelector: {{ toJson $values.nodeSelector }}
      tolerations: {{ toJson $values.tolerations }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "impasto.selector" $self | nindent 14 }}
      containers:
        - name: service
          {{- include "impasto.container" (list $ $values.gpu) | nindent 10 }}
          args: {{- include "impasto.arguments" (list $ $role $values) | nindent 12 }}
          {{- if and $.Values.store.s3Secret (not $gateway) }}
          envFrom: [{ secretRef: { name: {{ $.Values.store.s3Secret }} } }]
          {{- end }}
          ports:
            - { name: {{ ternary "http, containerPort: 8000" "grpc, containerPort: 50051" $gateway }} }
            - { name: metrics, containerPort: 9464 }
          resources: {{ toJson $resources }}
          readinessProbe:
            {{ ternary "httpGet: { path: /healthz, port: http }" "grpc: { port: 50051 }" $gateway }}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe: # that the process answers; a model that fails makes it unready instead
            {{ ternary "httpGet: { path: /healthz, port: http }" "grpc: { port: 50051, service: open }" $gateway }}
            timeoutSeconds: 5
            failureThreshold: 12
          lifecycle:
            preStop:
              exec: { command: [sleep, {{ $.Values.lingerSeconds | quote }}] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
            {{- if and $claim $gateway }}
            - { name: data, mountPath: /collection, subPath: {{ $.Values.collection.subPath | quote }}, readOnly: true }
            {{- else if $claim }}
            - { name: data, mountPath: /store, readOnly: true }
            {{- end }}
      volumes:
        - { name: scratch, emptyDir: {} }
        {{- with $claim }}
        - { name: data, persistentVolumeClaim: { claimName: {{ . }}, readOnly: true } }
        {{- end }}
{{- end }}
