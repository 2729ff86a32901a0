{{- if .Values.aggregatedRoles.enabled -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: grove:view
  labels:
    {{- include "grove.labels" (list . .Values.aggregatedRoles.labels) | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [grove.io]
    resources: [podcliquesets, podcliques, podcliquescalinggroups, podgangmaps, clustertopologybindings]
    verbs: [get, list, watch]
  - apiGroups: [grove.io]
    resources:
      - podcliquesets/status
      - podcliquesets/scale
      - podcliques/status
      - podcliques/scale
      - podcliquescalinggroups/status
      - podcliquescalinggroups/scale
    verbs: [get]
  - apiGroups: [scheduler.grove.io]
    resources: [podgangs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: grove:edit
  labels:
    {{- include "grove.labels" (list . .Values.aggregatedRoles.labels) | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [grove.io]
    resources: [podcliquesets]
    verbs: [create, update, patch, delete, deletecollection]
  # No edits: nothing validates these, and the operator makes pods from them.
  - apiGroups: [grove.io]
    resources: [podcliques, podcliquescalinggroups]
    verbs: [delete]
  - apiGroups: [grove.io]
    resources: [podcliquesets/scale, podcliques/scale, podcliquescalinggroups/scale]
    verbs: [update, patch]
{{- end }}
