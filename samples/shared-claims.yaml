# An engine and its standby that share two GPUs: each replica of the group gets one ResourceClaim for both pods.
#
# Needs resource.k8s.io/v1 (Kubernetes 1.34 or newer) and a DRA driver with the DeviceClass named below.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: shared
spec:
  replicas: 1
  template:
    resourceClaimTemplates:
      - name: gpus
        templateSpec:
          spec:
            devices:
              requests:
                - name: gpu
                  exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 2}
    cliques:
      - name: engine
        spec:
          roleName: engine
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
      - name: standby
        spec:
          roleName: standby
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [engine, standby]
        replicas: 2
        minAvailable: 1
        resourceSharing:
          - {name: gpus, scope: PerReplica}
