{{- $monitor := .Values.metrics.serviceMonitor -}}
{{- if $monitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $monitor.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . $monitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "grove.strings" .Values.service.labels | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      scheme: http
      # Otherwise a set's namespace is renamed to exported_namespace, and the operator's takes its place.
      honorLabels: true
    - port: webhooks
      path: /metrics
      scheme: https
      tlsConfig:
        {{- if $monitor.webhookTLSConfig }}
        {{- toYaml $monitor.webhookTLSConfig | nindent 8 }}
        {{- else }}
        serverName: {{ .Values.service.name }}.{{ .Release.Namespace }}.svc
        ca:
          secret:
            name: {{ .Values.config.server.webhooks.secretName | quote }}
            key: ca.crt
        {{- end }}
{{- end }}
