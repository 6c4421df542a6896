{{- range $role, $_ := include "impasto.services" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata: {{- include "impasto.metadata" (list $ $role) | nindent 2 }}
spec:
  selector: {{- include "impasto.selector" (list $ $role) | nindent 4 }}
  {{- if eq $role "gateway" }}
  ports:
    - { name: http, port: 8000 }
  {{- else }}
  clusterIP: None # behind a cluster IP, all of a gRPC client's calls would go to one pod
  ports:
    - { name: grpc, port: 50051, appProtocol: grpc }
  {{- end }}
    - { name: metrics, port: 9464 }
{{- end }}
