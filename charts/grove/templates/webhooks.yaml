{{ include "grove.webhookConfiguration" (dict "root" . "kind" "Mutating" "name" "podcliqueset-defaulting-webhook" "values" .Values.webhooks.podCliqueSetDefaultingWebhook "webhook" "pcs.defaulting" "route" "default-podcliqueset") }}
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [podcliquesets]
        operations: [CREATE, UPDATE]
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
