{{- if and .Values.webhookServerSecret.enabled (not (include "grove.manualCertificates" .)) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Values.config.server.webhooks.secretName | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . .Values.webhookServerSecret.labels) | nindent 4 }}
type: kubernetes.io/tls
{{- /*
The type demands both keys. Under `data` they would conflict with the webhook's values, and fail every
server-side upgrade. `data` itself stays: the Go chart has it, and Helm 3 would delete it, CA and all.
*/}}
data: {}
stringData:
  tls.crt: ""
  tls.key: ""
{{- end }}
