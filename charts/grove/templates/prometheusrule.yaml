{{- $rule := .Values.metrics.prometheusRule -}}
{{- if $rule.enabled -}}
{{- $ours := printf "namespace=%q, service=%q" .Release.Namespace .Values.service.name -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $rule.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . $rule.labels) | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace `service="grove-operator"` $ours | trim | nindent 2 }}
{{- end }}
