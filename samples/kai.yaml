# Two instances of a two-node model, each placed whole by KAI Scheduler, on 32 GPUs.
#
# Needs KAI v0.15.0 or newer with the queue named below, and kai-scheduler in the operator's scheduler.profiles.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: kai
  labels:
    kai.scheduler/queue: default-queue
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            schedulerName: kai-scheduler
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
            schedulerName: kai-scheduler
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
