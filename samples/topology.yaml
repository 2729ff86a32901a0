# Constraints at three levels: the set in a zone, each model instance in a block, its workers in a rack. 48 GPUs.
#
# Needs topologyAwareScheduling.enabled and gang scheduling in the operator's configuration, as the sandbox has them.
# For KAI instead, give each podSpec `schedulerName: kai-scheduler` and the set the label `kai.scheduler/queue`.
# The keys are the sandbox's node labels; put yours there.
apiVersion: grove.io/v1alpha1
kind: ClusterTopologyBinding
metadata:
  name: sandbox
spec:
  levels: # Widest first.
    - {domain: zone, key: topology.kubernetes.io/zone}
    - {domain: block, key: topology.grove.io/block}
    - {domain: rack, key: topology.grove.io/rack}
    - {domain: host, key: kubernetes.io/hostname}
---
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: packed
spec:
  replicas: 1
  template:
    topologyConstraint:
      topologyName: sandbox # The group and the cliques inherit it.
      pack: {required: zone}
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
                  limits: {nvidia.com/gpu: "8"}
      - name: worker
        topologyConstraint:
          pack: {required: rack}
        spec:
          roleName: worker
          replicas: 2
          podSpec:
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
        topologyConstraint:
          pack: {required: block, preferred: rack}
