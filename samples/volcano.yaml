# Two instances of a two-node model, each placed whole by Volcano, on 32 GPUs.
#
# Needs Volcano v1.14 or newer with the Queue named below open, and volcano in the operator's scheduler.profiles.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: volcano
  annotations:
    scheduling.grove.io/volcano-queue: default
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            schedulerName: volcano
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
            schedulerName: volcano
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
