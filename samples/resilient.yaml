# A model that survives node drains and failed ranks: two instances, each a leader and a worker.
#
# A drain takes one instance at a time, and an instance that loses a rank is made anew. On the sandbox:
#   kubectl drain -l topology.grove.io/rack=rack-0    # then uncordon them
#   grove sandbox fail "$(kubectl get pods -o name -l grove.io/podclique=resilient-0-model-1-worker)"
#
# The image only idles. Put your own in its place, and ask for its GPUs.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: resilient
spec:
  replicas: 1
  template:
    cliques:
      - name: frontend
        disruptionBudget: {maxUnavailable: 1}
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
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
      - name: worker
        spec:
          roleName: worker
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]
        replicas: 2
        minAvailable: 1
        disruptionBudget: {maxUnavailable: 1}
        recovery: {policy: RecreateReplica, limit: 5}
