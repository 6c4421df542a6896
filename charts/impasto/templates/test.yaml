apiVersion: v1
kind: Pod
metadata:
  {{- include "impasto.metadata" (list . "test") | nindent 2 }}
  annotations: { helm.sh/hook: test }
spec:
  {{- include "impasto.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: paint
      {{- include "impasto.container" (list . false) | nindent 6 }}
      command: [python, -c]
      args:
        - |
          import impasto
          studio = impasto.connect("{{ .Release.Name }}-orchestrator:50051")
          (painting,) = studio.paint(studio.vocabulary()[0], tags={{ hasKey (include "impasto.services" . | fromYaml) "tagger" | ternary "True" "False" }})
          assert painting.image.size == (256, 256) and not painting.tags_missing, painting.tags_missing
          print(painting, painting.tags and painting.tags.description)
