# Autoscaling by KEDA: a Prometheus query sizes a scaling group through its /scale subresource. 16 GPUs.
#
# Needs KEDA and Prometheus, neither of which was run against Grove. The group has no scaleConfig, since two
# autoscalers would fight. Each set replica has a group of its own, and needs a ScaledObject of its own.
#
# The image only idles. Put your own in its place.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: keda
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
      - name: model
        cliqueNames: [leader, worker]
        replicas: 1
        minAvailable: 1
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: keda-0-model
spec:
  scaleTargetRef:
    apiVersion: grove.io/v1alpha1
    kind: PodCliqueScalingGroup
    name: keda-0-model  # <set>-<set replica>-<group>
  # 0 would idle the group. The query must then measure something that outlives it, such as the frontend.
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: sum(vllm:num_requests_waiting{pod=~"keda-0-model-.*"})
        threshold: "10"  # for each group replica
