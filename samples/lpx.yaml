# A leader and two workers for the LPX scheduler, which reads Grove's PodGangs itself.
#
# Needs that scheduler, and lpx-scheduler in the operator's scheduler.profiles. Add your accelerators' resources.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: lpx
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            schedulerName: lpx-scheduler
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
      - name: worker
        spec:
          roleName: worker
          replicas: 2
          podSpec:
            schedulerName: lpx-scheduler
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.10
                resources:
                  requests: {cpu: "2", memory: 4Gi}
