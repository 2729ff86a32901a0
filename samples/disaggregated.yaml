# Multi-node disaggregated inference: a frontend, a prefill group and a decode group, on 56 GPUs.
#
# Each replica of a group is one instance of the model, spread over a leader and its workers. The frontend
# and the first replica of each group form the base gang, the least that can serve a request. The second
# prefill replica is a gang of its own, released once the base gang has been placed.
#
# The image only idles. Put your frontend and your inference engine in its place.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: llm
spec:
  replicas: 1
  template:
    cliques:
      - name: frontend
        spec:
          roleName: frontend
          replicas: 2
          minAvailable: 1
          podSpec:
            containers:
              - name: frontend
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
      - name: prefill-leader
        spec:
          roleName: prefill-leader
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
      - name: prefill-worker
        spec:
          roleName: prefill-worker
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
      - name: decode-leader
        spec:
          roleName: decode-leader
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
      - name: decode-worker
        spec:
          roleName: decode-worker
          replicas: 2
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
    podCliqueScalingGroups:
      - name: prefill
        cliqueNames: [prefill-leader, prefill-worker]
        replicas: 2
        minAvailable: 1
      - name: decode
        cliqueNames: [decode-leader, decode-worker]
        replicas: 1
        minAvailable: 1
