{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicaCount) 1) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: grove-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . .Values.deployment.labels) | nindent 4 }}
spec:
  maxUnavailable: {{ toJson .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels: {{- include "grove.strings" .Values.deployment.labels | nindent 6 }}
{{- end }}
