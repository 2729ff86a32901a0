{{- /*
A group's PodDisruptionBudget leaves out the replicas that are down, and the eviction webhook protects one that has
recovered since. That webhook fails open. This policy runs in the API server, and refuses the evictions that the webhook
has not seen and that could go beyond a budget.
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
    - name: named-like-a-pod-of-this-group
      expression: request.name.matches('^' + params.metadata.name + '-[0-9]+-.+[a-z0-9]{5}$')
  validations:
    - expression: >-
        params.spec.selector.matchExpressions[0].values.exists(index,
        request.name.startsWith(params.metadata.name + '-' + index + '-'))
      reason: Forbidden
      message: >-
        Grove's webhook could not check this eviction, and the pod's scaling group has more replicas down than its
        disruptionBudget allows; drain again once the webhook runs, or use kubectl delete pod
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
      matchLabels: {grove.io/budget-exceeded: "true"}
    parameterNotFoundAction: Allow
