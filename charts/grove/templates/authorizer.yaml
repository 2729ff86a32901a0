{{- if .Values.config.authorizer.enabled -}}
{{ include "grove.webhookConfiguration" (dict "root" . "kind" "Validating" "name" "authorizer-webhook" "values" .Values.webhooks.authorizerWebhook "webhook" "authorizer" "route" "authorizer-webhook") }}
    objectSelector:
      matchLabels:
        app.kubernetes.io/managed-by: grove-operator
    # The webhook would allow these anyway. Not asking keeps the operator at work while the webhook is down.
    matchConditions:
      - name: not-the-operator
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Values.serviceAccount.name }}'
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets, serviceaccounts, services]
        operations: [UPDATE, DELETE]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [roles, rolebindings]
        operations: [UPDATE, DELETE]
        scope: Namespaced
      - apiGroups: [autoscaling]
        apiVersions: [v1, v2]
        resources: [horizontalpodautoscalers]
        operations: [UPDATE, DELETE]
        scope: Namespaced
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [podcliques, podcliquescalinggroups, podgangmaps]
        operations: [CREATE, UPDATE, DELETE]
        scope: Namespaced
      - apiGroups: [scheduler.grove.io]
        apiVersions: [v1alpha1]
        resources: [podgangs]
        operations: [CREATE, UPDATE, DELETE]
        scope: Namespaced
{{- end }}
