# A canary: an update stops after one of four instances, and a second Service can select that one.
#
# docs/tasks/canary.md takes it through an update, and adds a weighted route.
#
# The image only idles. Put your own in its place, and ask for its GPUs.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: llama
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        labels: {serves: llama}
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            # The leader gets requests only while its worker is up.
            readinessGates:
              - conditionType: grove.io/replica-ready
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.9
                ports:
                  - {name: http, containerPort: 8000}
      - name: worker
        spec:
          roleName: worker
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: registry.k8s.io/pause:3.9
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]
        replicas: 4
        minAvailable: 1
        rollingUpdate: {partition: 75%}
---
# Between two canaries this selects the leaders of every revision.
apiVersion: v1
kind: Service
metadata:
  name: llama-stable
spec:
  selector: {serves: llama}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: llama-canary
spec:
  selector: {serves: llama}
  ports:
    - {name: http, port: 80, targetPort: http}
