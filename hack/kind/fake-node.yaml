---
apiVersion: v1
kind: Node
metadata:
  name: fake-node-INDEX
  annotations:
    kwok.x-k8s.io/node: fake
  labels:
    kubernetes.io/hostname: fake-node-INDEX
    kubernetes.io/os: linux
    type: kwok
spec:
  # Nothing runs here, so pods that must really run, the operator's among them, have to stay away.
  taints:
    - {key: fake-node, value: "true", effect: NoSchedule}
status:
  capacity: &resources
    cpu: "64"
    memory: 512Gi
    nvidia.com/gpu: "8"
    pods: "110"
  allocatable: *resources
