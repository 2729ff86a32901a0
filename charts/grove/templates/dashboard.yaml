{{- $dashboard := .Values.metrics.dashboard -}}
{{- if $dashboard.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $dashboard.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . $dashboard.labels) | nindent 4 }}
  {{- with $dashboard.annotations }}
  annotations: {{- include "grove.strings" . | nindent 4 }}
  {{- end }}
data:
  grove.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
