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
  {{- /* The series of a set have the set's namespace, so only the Service's name selects them. */}}
  {{- $rules := .Files.Get "files/alerts.yaml" | replace `service="grove-operator"` $ours }}
  {{- regexReplaceAll `(grove_(set|role)_\w+\{)namespace="[^"]*", ` $rules "${1}" | trim | nindent 2 }}
{{- end }}
