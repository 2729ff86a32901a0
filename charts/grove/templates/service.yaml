{{- $server := .Values.config.server -}}
{{- $debugging := .Values.config.debugging -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.service.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . .Values.service.labels) | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- include "grove.strings" . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "grove.strings" .Values.deployment.labels | nindent 4 }}
  {{- /* By number, since the Go operator's pods name no ports. */}}
  ports:
    - {name: metrics, protocol: TCP, port: {{ int $server.metrics.port }}, targetPort: {{ int $server.metrics.port }}}
    - {name: webhooks, protocol: TCP, port: {{ int $server.webhooks.port }}, targetPort: {{ int $server.webhooks.port }}}
    {{- if $debugging.enableProfiling }}
    - {name: pprof, protocol: TCP, port: {{ int $debugging.pprofBindPort }}, targetPort: {{ int $debugging.pprofBindPort }}}
    {{- end }}
