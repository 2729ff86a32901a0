# A leader and its workers in one multi-node NVLink domain, on 16 GPUs. Each set replica gets a domain of its own.
#
# Needs network.autoMNNVLEnabled, topologyAwareScheduling.enabled and gang scheduling in the operator's configuration,
# NVIDIA's DRA driver for GPUs, and nodes joined by NVLink. The frontend asks for no GPU, so it stays outside.
apiVersion: grove.io/v1alpha1
kind: ClusterTopologyBinding
metadata:
  name: nvlink
spec:
  levels: # Widest first.
    - {domain: rack, key: nvidia.com/gpu.clique} # The nodes that NVLink joins have one value of this label.
    - {domain: host, key: kubernetes.io/hostname}
---
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: nvlink
  annotations:
    grove.io/mnnvl-group: model
spec:
  replicas: 1
  template:
    cliques:
      - name: frontend
        spec:
          roleName: frontend
          replicas: 1
          podSpec:
            containers:
              - name: frontend
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "4"}
      - name: worker
        spec:
          roleName: worker
          replicas: 3
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "4"}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]
        # For more instances, scale the set. The replicas of this group would share one domain.
        replicas: 1
        minAvailable: 1
        # A domain joins only nodes of one NVLink clique. Without this, the ranks could be placed in several.
        topologyConstraint:
          topologyName: nvlink
          pack: {required: rack}
