{{- if not (include "grove.manualCertificates" .) -}}
{{- $name := printf "%s-certificate" .Values.clusterRole.name -}}
{{- $labels := include "grove.labels" (list . (merge (dict "app.kubernetes.io/component" "operator-certificate-role") (.Values.clusterRole.labels | default dict))) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ .Values.config.server.webhooks.secretName | quote }}]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name | quote }}
{{ include "grove.subjects" . }}
{{- end }}
