{{- $manage := "[get, list, watch, create, patch, delete]" -}}
{{- $profiles := list -}}
{{- $schedulesGangs := true -}}
{{- range .Values.config.scheduler.profiles -}}
{{- $profiles = append $profiles .name -}}
{{- if and (eq .name "default-scheduler") (kindIs "map" .config) }}{{ $schedulesGangs = ne (toString .config.gangScheduling) "false" }}{{ end -}}
{{- end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.clusterRole.name | quote }}
  labels: {{- include "grove.labels" (list . .Values.clusterRole.labels) | nindent 4 }}
rules:
  # Users write these. The operator patches only their metadata.
  - apiGroups: [grove.io]
    resources: [podcliquesets, clustertopologybindings]
    verbs: [get, list, watch, patch]
  - apiGroups: [grove.io]
    resources: [podcliques, podcliquescalinggroups, podgangmaps]
    verbs: {{ $manage }}
  - apiGroups: [scheduler.grove.io]
    resources: [podgangs]
    verbs: {{ $manage }}
  - apiGroups: [grove.io]
    resources: [podcliquesets/status, podcliques/status, podcliquescalinggroups/status, clustertopologybindings/status]
    verbs: [patch]
  - apiGroups: [scheduler.grove.io]
    resources: [podgangs/status]
    verbs: [patch]
  # Some clusters demand this of whoever sets blockOwnerDeletion.
  - apiGroups: [grove.io]
    resources:
      - podcliquesets/finalizers
      - podcliques/finalizers
      - podcliquescalinggroups/finalizers
      - clustertopologybindings/finalizers
    verbs: [update]
  - apiGroups: [scheduler.grove.io]
    resources: [podgangs/finalizers]
    verbs: [update]
  # Secrets are listed and watched only by Grove's label, which RBAC cannot express.
  - apiGroups: [""]
    resources: [pods, services, serviceaccounts, secrets]
    verbs: {{ $manage }}
  # These are made from volumeClaimTemplates, and deleted only under a retention policy.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: {{ $manage }}
  # Each set's Role grants the reading, and nobody may grant what they lack. The operator sets the condition of its
  # readiness gate. Gang scheduling nominates pods for nodes, marks them for node autoscalers, and preempts them.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: {{ $manage }}
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: {{ $manage }}
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: {{ $manage }}
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: {{ $manage }}
  # Grove spends a disruption budget as a drain does.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: {{ $manage }}
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaimtemplates]
    verbs: [get, list, watch]
  # The webhook asks whether a user may read the claim template that a set names in another namespace.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # With multi-node NVLink off, existing domains must still be released.
  - apiGroups: [resource.nvidia.com]
    resources: [computedomains]
    verbs: {{ $manage }}
  # A namespace's quota goes to replacements first, and then to whole gangs.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [get, list, watch]
  {{- if $schedulesGangs }}
  # Gang scheduling works out the free room from these and from all pods.
  - apiGroups: [""]
    resources: [nodes, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices]
    verbs: [list, watch]
  {{- else if or .Values.config.topologyAwareScheduling.enabled (has "kueue" $profiles) }}
  # A new required topology constraint moves the pods whose nodes break it, and Kueue is told which nodes are free.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  {{- end }}
  {{- if and (not $schedulesGangs) (or (has "kai-scheduler" $profiles) (has "volcano" $profiles) (has "kueue" $profiles)) }}
  # A PodGroup or a Workload gets the highest priority of its pods.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  {{- end }}
  {{- if has "kai-scheduler" $profiles }}
  # No pod is replaced while its queue is missing or closed.
  - apiGroups: [scheduling.run.ai]
    resources: [queues]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.run.ai]
    resources: [podgroups]
    verbs: {{ $manage }}
  - apiGroups: [kai.scheduler]
    resources: [topologies]
    verbs: {{ $manage }}
  {{- end }}
  {{- if has "volcano" $profiles }}
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: {{ $manage }}
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [get, list, watch]
  {{- end }}
  {{- if has "kueue" $profiles }}
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads, topologies]
    verbs: {{ $manage }}
  # The operator reports that a Workload's pods are ready, and which of them need no quota any more.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads/status]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues, resourceflavors, workloadpriorityclasses]
    verbs: [get, list, watch]
  {{- end }}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - podcliquesets.grove.io
      - podcliques.grove.io
      - podcliquescalinggroups.grove.io
      - clustertopologybindings.grove.io
      - podgangmaps.grove.io
      - podgangs.scheduler.grove.io
    verbs: [get{{ if include "grove.installsCRDs" . }}, create, patch{{ end }}]
  {{- if not (include "grove.manualCertificates" .) }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [podcliqueset-defaulting-webhook]
    verbs: [get, list, watch, update]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames:
      - podcliqueset-validating-webhook
      - clustertopology-validating-webhook
      {{- if .Values.config.authorizer.enabled }}
      - authorizer-webhook
      {{- end }}
    verbs: [get, list, watch, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Values.clusterRoleBinding.name | quote }}
  labels: {{- include "grove.labels" (list . .Values.clusterRoleBinding.labels) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Values.clusterRole.name | quote }}
{{ include "grove.subjects" . }}
