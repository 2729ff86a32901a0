{{/* A configuration, up to where its first webhook's rules follow. Takes a dict of root, kind, name, values, webhook and route. */}}
{{- define "grove.webhookConfiguration" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: {{ .kind }}WebhookConfiguration
metadata:
  name: {{ .name }}
  labels: {{- include "grove.labels" (list .root .values.labels) | nindent 4 }}
  {{- $annotations := dict }}
  {{- range $key, $value := .values.annotations }}
  {{- /* In auto mode, cert-manager's or OpenShift's injector would fight the webhook for the bundle. */}}
  {{- if or (include "grove.manualCertificates" $.root) (not (regexMatch "/inject-(apiserver-)?ca" $key)) }}
  {{- $_ := set $annotations $key $value }}
  {{- end }}
  {{- end }}
  {{- with $annotations }}
  annotations: {{- include "grove.strings" . | nindent 4 }}
  {{- end }}
webhooks:
  {{- include "grove.webhook" . }}
{{- end -}}

{{/* One webhook, up to where its rules follow. Takes a dict of root, webhook and route, and may take failurePolicy and timeoutSeconds. */}}
{{- define "grove.webhook" }}
  - name: {{ .webhook }}.webhooks.grove.io
    admissionReviewVersions: [v1]
    clientConfig:
      {{- /* Left out rather than empty, so that an apply keeps what was injected. */}}
      {{- with .root.Values.webhooks.caBundle }}
      caBundle: {{ nospace . | quote }}
      {{- end }}
      service:
        name: {{ .root.Values.service.name | quote }}
        namespace: {{ .root.Release.Namespace | quote }}
        path: /webhooks/{{ .route }}
        port: {{ int .root.Values.config.server.webhooks.port }}
    failurePolicy: {{ .failurePolicy | default "Fail" }}
    {{- /* kubectl prefers v1beta1, which would slip past an exact match. */}}
    matchPolicy: Equivalent
    {{- /* No namespaceSelector, not even an empty one: AKS owns the field, and a server-side apply would conflict. */}}
    sideEffects: None
    timeoutSeconds: {{ .timeoutSeconds | default 10 }}
{{- end -}}

{{- define "grove.keptPolicyName" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}.budget-watch.grove.io
{{- end -}}

{{/* For the objects that an uninstall leaves. Helm's own marks let it adopt them after Argo CD has left them. */}}
{{- define "grove.keptPolicyMetadata" -}}
name: {{ include "grove.keptPolicyName" . }}
labels: {{- include "grove.labels" (list . (dict "app.kubernetes.io/managed-by" "Helm")) | nindent 2 }}
annotations:
  helm.sh/resource-policy: keep
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  meta.helm.sh/release-name: {{ .Release.Name | quote }}
  meta.helm.sh/release-namespace: {{ .Release.Namespace | quote }}
{{- end -}}
