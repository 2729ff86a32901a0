apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "grove.configMapName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . .Values.configMap.labels) | nindent 4 }}
immutable: true
data:
  config.yaml: |
    {{- include "grove.config" . | nindent 4 }}
