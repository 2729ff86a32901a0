# Two models that share 16 nodes by priority. `batch` takes all 128 GPUs, and gives up an instance when `live` starts:
#   grove scale live --replicas 1
#
# Needs gang scheduling, which is on by default. The image only idles. Put your own in its place.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: batch-inference
value: 10
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: live-inference
value: 1000
---
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: batch
spec:
  replicas: 1
  template:
    priorityClassName: batch-inference
    cliques:
      - name: engine
        spec:
          roleName: engine
          replicas: 4
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [engine]
        replicas: 4
        minAvailable: 1
---
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: live
spec:
  replicas: 0
  template:
    priorityClassName: live-inference
    cliques:
      - name: engine
        spec:
          roleName: engine
          replicas: 4
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [engine]
        replicas: 1
        minAvailable: 1
