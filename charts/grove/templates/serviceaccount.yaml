apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . .Values.serviceAccount.labels) | nindent 4 }}
automountServiceAccountToken: {{ .Values.serviceAccount.automount | default false }}
