# A pipeline of models: a coordinator calls an embedder, a reranker and a two-node generator, on 18 GPUs.
#
# One set makes them one base gang, so with a gang scheduler no stage holds GPUs while another finds none.
# Each stage scales by itself, and a second set replica is a second whole pipeline.
#
# The image only idles. Put your own in its place.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: rag
spec:
  replicas: 1
  template:
    cliques:
      - name: coordinator
        spec:
          roleName: coordinator
          replicas: 1
          podSpec:
            containers:
              - name: coordinator
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
      - name: embedder
        spec:
          roleName: embedder
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "1"}
      - name: reranker
        spec:
          roleName: reranker
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "1"}
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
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
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
    podCliqueScalingGroups:
      - name: generator
        cliqueNames: [leader, worker]
        replicas: 1
        minAvailable: 1
