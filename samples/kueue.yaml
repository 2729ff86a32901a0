# Two instances of a two-node model under a quota of 16 GPUs. The second waits in the queue until the quota is raised.
#
# Needs Kueue v0.15 or newer, and kueue in the operator's scheduler.profiles.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: any-gpu
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: inference
spec:
  namespaceSelector: {}
  preemption:
    withinClusterQueue: LowerPriority
  resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu] # Every resource that the pods request.
      flavors:
        - name: any-gpu
          resources:
            - {name: cpu, nominalQuota: "100"}
            - {name: memory, nominalQuota: 1Ti}
            - {name: nvidia.com/gpu, nominalQuota: "16"}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: models
spec:
  clusterQueue: inference
---
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: queued
  labels:
    kueue.x-k8s.io/queue-name: models
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            schedulerName: kueue
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
      - name: worker
        spec:
          roleName: worker
          replicas: 1
          podSpec:
            schedulerName: kueue
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]
        replicas: 2
        minAvailable: 1
