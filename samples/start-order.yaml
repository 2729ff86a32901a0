# A model whose parts start in order: the leader, then its workers, then the router in front of them.
#
# All pods are scheduled together, and each waits in an init container for the cliques in its startsAfter.
# If a clique stays below its minAvailable for terminationDelay, Grove recreates all three. The delay is
# short here so that you can watch that; a real one must outlast a crash and a reload of the model.
#
# The image only idles. Put your router and your inference engine in its place.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: ordered
spec:
  replicas: 1
  template:
    cliqueStartupType: CliqueStartupTypeExplicit
    terminationDelay: 20s
    cliques:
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
          replicas: 2
          startsAfter: [leader]
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  limits: {nvidia.com/gpu: "8"}
      - name: router
        spec:
          roleName: router
          replicas: 1
          startsAfter: [worker]
          podSpec:
            containers:
              - name: router
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
