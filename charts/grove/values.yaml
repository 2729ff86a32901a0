# Above 1, the replicas avoid each other's nodes and get a disruption budget. One leads; all answer admission.
replicaCount: 1

# The operator and the webhook.
# In each image, an empty tag means the chart's appVersion, and one that starts with `sha256:` is a digest.
image:
  repository: grove-operator
  tag: v0.1.0
  pullPolicy: IfNotPresent

# What holds a workload's pod back until the cliques that it starts after are ready.
# It runs in workloads' pods, with their pull secrets.
initContainer:
  image:
    repository: grove-initc
    tag: v0.1.0

# Helm never upgrades CRDs, so an init container of the operator's pod does.
crdInstaller:
  # The init container and its rights. `crdInstaller.upgradeCRDs`, if given, overrides this.
  enabled: true
  image:
    repository: grove-install-crds
    tag: v0.1.0
    pullPolicy: IfNotPresent

# For each container. `webhooks.resources` replaces it for the webhook's.
resources:
  limits:
    memory: 1Gi
  requests:
    cpu: 50m
    memory: 192Mi
    ephemeral-storage: 128Mi

# For each container; yours are merged in. With the next, it meets the `restricted` Pod Security level.
# The images name the user, so a cluster may assign another.
securityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  readOnlyRootFilesystem: true
# For the pod; yours are merged in.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# For the operator's pod, not for workloads.
imagePullSecrets: []
# For the operator's pod.
nodeSelector: {}
# For the operator's pod.
tolerations: []
# Replaces the anti-affinity that several replicas get.
affinity: {}
# For the operator's pod.
topologySpreadConstraints: []
# For the operator's pod.
podAnnotations: {}

# Runs the operator's pod on its node's network, for a control plane that cannot reach pod addresses.
# The ports of `config.server` must be free on the node, and the namespace must allow the `privileged` Pod Security level.
# An upgrade then stops a pod before it starts the next, so with one replica no set can be written for a moment.
hostNetwork: false
# For the operator's pod. Empty means `ClusterFirstWithHostNet` with `hostNetwork`, and otherwise Kubernetes' default.
dnsPolicy: ""

# Rendered only when replicaCount is above 1.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# A PriorityClass that the chart creates, and gives to the operator's pod.
priorityClass:
  enabled: false
  name: grove-operator-priority-critical
  value: 999999550

# The configuration file of the operator and the webhook. Every one of its settings can be given here.
# A change rolls the operator, and no workload.
config:
  logLevel: info
  logFormat: json
  clusterDomain: cluster.local
  runtimeClientConnection:
    qps: 100
    burst: 150
  leaderElection:
    enabled: true
    leaseDuration: 15s
    renewDeadline: 10s
    retryPeriod: 2s
    resourceLock: leases
    resourceName: grove-operator-leader-election
    # Empty means the release's.
    resourceNamespace: ""
  server:
    webhooks:
      port: 9443
      serverCertDir: /etc/grove-operator/webhook-certs
      secretName: grove-webhook-server-cert
      # `auto`: the webhook issues its own certificate. `manual`: you fill the Secret and provide the CA.
      certProvisionMode: auto
    healthProbes:
      # Switches the pod's probes. The endpoints are always served.
      enable: true
      port: 9444
    metrics:
      port: 9445
  debugging:
    enableProfiling: false
    pprofBindHost: 127.0.0.1
    pprofBindPort: 2753
  controllers:
    podCliqueSet:
      concurrentSyncs: 3
    podClique:
      concurrentSyncs: 3
    podCliqueScalingGroup:
      concurrentSyncs: 3
    podGang:
      concurrentSyncs: 5
  scheduler:
    # Also `volcano`, `lpx-scheduler` and `kueue`. The operator gets rights only for those that are listed.
    profiles:
      # A gang's pods wait until all of them fit, for which the operator watches every node and pod.
      # `config: {gangScheduling: false}` turns that off. `bindTimeout` (30s) is how long kube-scheduler has to bind an
      # ungated pod. Helm replaces a list whole, so repeat the other profiles.
      - name: default-scheduler
      - name: kai-scheduler
  topologyAwareScheduling:
    enabled: false
  network:
    autoMNNVLEnabled: false
  authorizer:
    enabled: false
    # Kubernetes' controllers, and KAI's pod grouper and binder.
    exemptServiceAccountUserNames:
      - system:serviceaccount:kube-system:generic-garbage-collector
      - system:serviceaccount:kube-system:horizontal-pod-autoscaler
      - system:kube-controller-manager
      - system:serviceaccount:kai-scheduler:pod-grouper
      - system:serviceaccount:kai-scheduler:binder
  # `allowedTemplateNamespaces: [...]` limits where shared claims' templates may come from.
  resourceSharing: {}
  limits:
    cliquesPerTemplate: 256
    podsPerSet: 100000
    podsPerGang: 10000
    bytesPerSet: 1073741824
  brakes:
    halt: false
    maxTerminations: 0
    period: 1m

# The Deployment `grove-operator`.
deployment:
  # Added to the operator's and the webhook's containers. An entry replaces the chart's of the same name,
  # such as `GROVE_INIT_CONTAINER_IMAGE`.
  env: []
  # These are also the Deployment's selector, which cannot change after the install.
  labels:
    app.kubernetes.io/component: operator-deployment
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# Holds `config`.
configMap:
  labels:
    app.kubernetes.io/component: operator-configmap
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# In front of the webhook and the metrics.
service:
  name: grove-operator
  type: ClusterIP
  annotations: {}
  labels:
    app.kubernetes.io/component: operator-service
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# Scrapes, alerts and a dashboard.
metrics:
  # This and the rules need the Prometheus Operator's CRDs.
  serviceMonitor:
    enabled: false
    name: grove-operator-monitor
    # How to verify the webhook's port. Empty means by `ca.crt` of the certificate's Secret.
    webhookTLSConfig: {}
    labels:
      app.kubernetes.io/component: operator-service-monitor
      app.kubernetes.io/name: grove-operator
      app.kubernetes.io/part-of: grove
  prometheusRule:
    enabled: false
    name: grove-operator-alerts
    labels:
      app.kubernetes.io/component: operator-prometheus-rule
      app.kubernetes.io/name: grove-operator
      app.kubernetes.io/part-of: grove
  # A ConfigMap for the Grafana chart's sidecar, which finds it by the first label.
  dashboard:
    enabled: false
    name: grove-operator-dashboard
    annotations: {}
    labels:
      grafana_dashboard: "1"
      app.kubernetes.io/component: operator-dashboard
      app.kubernetes.io/name: grove-operator
      app.kubernetes.io/part-of: grove

# The identity of the operator's pod.
serviceAccount:
  name: grove-operator
  automount: false
  labels:
    app.kubernetes.io/component: operator-serviceaccount
    app.kubernetes.io/name: grove-operator-service-account
    app.kubernetes.io/part-of: grove

# The operator's rights in all namespaces.
clusterRole:
  name: grove:system:grove-operator
  labels:
    app.kubernetes.io/component: operator-clusterrole
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# Grants `clusterRole`.
clusterRoleBinding:
  name: grove:system:grove-operator
  labels:
    app.kubernetes.io/component: operator-clusterrolebinding
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# The operator's rights to its Lease.
leaseRole:
  name: grove:system:grove-operator-lease
  labels:
    app.kubernetes.io/component: operator-lease-role
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# Grants `leaseRole`.
leaseRoleBinding:
  name: grove:system:grove-operator-lease
  labels:
    app.kubernetes.io/component: operator-lease-rolebinding
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# `grove:view` and `grove:edit`, which extend Kubernetes' own `view`, `edit` and `admin`.
aggregatedRoles:
  enabled: true
  labels:
    app.kubernetes.io/component: operator-aggregated-role
    app.kubernetes.io/name: grove-operator
    app.kubernetes.io/part-of: grove

# The webhook's container and its four registrations.
webhooks:
  # Replaces `resources` for this container.
  resources: {}
  # For manual certificates: the CA, as base64 of PEM. Or annotate all four for an injector.
  # Leave both unset in auto mode, which drops an injector's annotations and keeps all others.
  caBundle: ""
  podCliqueSetDefaultingWebhook:
    annotations: {}
    labels:
      app.kubernetes.io/component: operator-pcs-defaulting-webhook
      app.kubernetes.io/name: pcs-defaulting-webhook
      app.kubernetes.io/part-of: grove
  podCliqueSetValidationWebhook:
    annotations: {}
    labels:
      app.kubernetes.io/component: operator-pcs-validating-webhook
      app.kubernetes.io/name: pcs-validating-webhook
      app.kubernetes.io/part-of: grove
  clusterTopologyValidationWebhook:
    annotations: {}
    labels:
      app.kubernetes.io/component: operator-clustertopology-validating-webhook
      app.kubernetes.io/name: clustertopology-validating-webhook
      app.kubernetes.io/part-of: grove
  authorizerWebhook:
    annotations: {}
    labels:
      app.kubernetes.io/component: operator-authorizer-webhook
      app.kubernetes.io/name: authorizer-webhook
      app.kubernetes.io/part-of: grove

# An empty Secret for the webhook to fill. Without it the webhook creates its own, which suits GitOps.
# It is on by default because Helm deletes a Secret that leaves a release.
webhookServerSecret:
  enabled: true
  labels:
    app.kubernetes.io/component: operator-webhook-server-secret
    app.kubernetes.io/name: grove-webhook-server-secret
    app.kubernetes.io/part-of: grove
