# Single-node aggregated inference: a frontend and two instances of a model that fits one pod, on 4 GPUs.
#
# Each engine does both prefill and decode. The pods are independent, so standalone cliques are enough:
#   kubectl scale pclq/small-0-engine --replicas=3
#
# The image only idles. Put your own in its place.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: small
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
      - name: engine
        spec:
          roleName: engine
          replicas: 2
          minAvailable: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "2"}
