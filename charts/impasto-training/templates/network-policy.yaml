{{- if .Values.networkPolicy.enabled }}
{{- $own := dict "matchLabels" (dict "app.kubernetes.io/name" "impasto-training" "app.kubernetes.io/instance" .Release.Name) | toJson }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
spec:
  podSelector: {{ $own }}
  policyTypes: [Ingress]
  ingress:
    - from: [{ podSelector: {{ $own }} }]
    - ports: [{ port: 8265 }] # the Jobs API, for the operator and the pod that it submits with
      from:
        - podSelector: {}
        - namespaceSelector: {}
          podSelector: { matchLabels: { app.kubernetes.io/name: kuberay-operator } }
    - ports: [{ port: 8080 }]
      from: {{ toJson .Values.networkPolicy.scrapers }}
{{- end }}
