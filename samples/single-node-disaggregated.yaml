# Single-node disaggregated inference: prefill and decode in pods of their own, on 8 GPUs.
#
# Each role scales by itself. The frontend and one pod of each role are the least that can serve a request.
#
# The image only idles. Put your own in its place.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: split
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
      - name: prefill
        spec:
          roleName: prefill
          replicas: 2
          minAvailable: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "2"}
      - name: decode
        spec:
          roleName: decode
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "4"}
