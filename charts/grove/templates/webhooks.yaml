{{ include "grove.webhookConfiguration" (dict "root" . "kind" "Mutating" "name" "podcliqueset-defaulting-webhook" "values" .Values.webhooks.podCliqueSetDefaultingWebhook "webhook" "pcs.defaulting" "route" "default-podcliqueset") }}
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [podcliquesets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
  {{- /* No selector can tell whose pod an Eviction is for, so this fails open, and goes by the form of the name. eviction-policy.yaml covers the failure. */}}
  {{- include "grove.webhook" (dict "root" . "webhook" "eviction" "route" "check-eviction" "failurePolicy" "Ignore" "timeoutSeconds" 5) }}
    matchConditions:
      - name: not-the-operator
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Values.serviceAccount.name }}'
      - name: named-like-a-pod-of-a-group
        expression: request.name.matches('-[0-9]+-.+-[0-9]+-')
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/eviction]
        operations: [CREATE]
        scope: Namespaced
---
{{ include "grove.webhookConfiguration" (dict "root" . "kind" "Validating" "name" "podcliqueset-validating-webhook" "values" .Values.webhooks.podCliqueSetValidationWebhook "webhook" "pcs.validating" "route" "validate-podcliqueset") }}
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [podcliquesets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
---
{{ include "grove.webhookConfiguration" (dict "root" . "kind" "Validating" "name" "clustertopology-validating-webhook" "values" .Values.webhooks.clusterTopologyValidationWebhook "webhook" "clustertopology.validating" "route" "validate-clustertopology") }}
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [clustertopologybindings]
        operations: [CREATE, UPDATE]
        scope: Cluster
