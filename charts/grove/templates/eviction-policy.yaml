{{- /*
A group's PodDisruptionBudget leaves out the replicas that are down, and the eviction webhook protects one that has
recovered since. That webhook fails open. This policy runs in the API server, and refuses the evictions that the webhook
has not seen and that the PodDisruptionBudget would not count.
*/ -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: unchecked-evictions.grove.io
  labels: {{- include "grove.labels" (list . dict) | nindent 4 }}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: policy/v1, kind: PodDisruptionBudget}
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: grove.io/eviction-checked, operator: DoesNotExist}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/eviction]
        operations: [CREATE]
        scope: Namespaced
  matchConditions:
    - name: not-the-operator
      expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Values.serviceAccount.name }}'
    - name: budget-of-a-group
      expression: has(params.spec.selector.matchExpressions)
    - name: named-like-a-pod-of-this-group
      expression: request.name.matches('^' + params.metadata.name + '-[0-9]+-.+[a-z0-9]{5}$')
  validations:
    - expression: >-
        params.spec.selector.matchExpressions[0].values.exists(index,
        request.name.startsWith(params.metadata.name + '-' + index + '-'))
      reason: Forbidden
      message: >-
        Grove's webhook could not check this eviction, and the pod's replica was down and may serve again by now;
        drain again once the webhook runs, or use kubectl delete pod
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: unchecked-evictions.grove.io
  labels: {{- include "grove.labels" (list . dict) | nindent 4 }}
spec:
  policyName: unchecked-evictions.grove.io
  validationActions: [Deny]
  paramRef:
    selector:
      matchLabels:
        app.kubernetes.io/managed-by: grove-operator
        app.kubernetes.io/component: pcs-pdb
    parameterNotFoundAction: Allow
{{- /*
Once no bound policy has PodDisruptionBudgets as its parameters, an API server stops watching them until it restarts
(kubernetes/kubernetes#130887). After a reinstall the policy above would read stale ones. So an uninstall leaves the
policy below, which matches nothing.
*/}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "grove.keptPolicyMetadata" . | nindent 2 }}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: policy/v1, kind: PodDisruptionBudget}
  matchConstraints:
    resourceRules:
      - {apiGroups: [grove.io], apiVersions: [v1alpha1], resources: [none], operations: [CONNECT]}
  validations:
    - expression: "true"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- include "grove.keptPolicyMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "grove.keptPolicyName" . }}
  validationActions: [Audit]
