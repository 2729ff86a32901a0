apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Values.leaseRole.name | quote }}
  namespace: {{ include "grove.leaseNamespace" . | quote }}
  labels: {{- include "grove.labels" (list . .Values.leaseRole.labels) | nindent 4 }}
rules:
  # A POST has no name for a rule to match.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Values.config.leaderElection.resourceName | default "grove-operator-leader-election" | quote }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Values.leaseRoleBinding.name | quote }}
  namespace: {{ include "grove.leaseNamespace" . | quote }}
  labels: {{- include "grove.labels" (list . .Values.leaseRoleBinding.labels) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Values.leaseRole.name | quote }}
{{ include "grove.subjects" . }}
