# Autoscaling by HorizontalPodAutoscalers that Grove makes: the frontend by CPU, the model by its queue. 16 GPUs.
#
# Needs metrics-server, and an adapter that serves the queue's length in the custom metrics API.
# The sandbox has no metrics, so there the autoscalers only enforce their minimum and maximum.
#
# The image only idles. Put your own in its place.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: hpa
spec:
  replicas: 1
  template:
    cliques:
      - name: frontend
        spec:
          roleName: frontend
          replicas: 2
          minAvailable: 1
          autoScalingConfig:
            minReplicas: 2
            maxReplicas: 8
            metrics:
              - type: Resource
                resource:
                  name: cpu
                  target: {type: Utilization, averageUtilization: 70}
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
        scaleConfig:
          minReplicas: 1
          maxReplicas: 4
          metrics:
            # Averaged over the leaders: the first pod, in `cliqueNames` order, of each replica.
            - type: Pods
              pods:
                metric: {name: requests_waiting}
                target: {type: AverageValue, averageValue: "5"}
          behavior:
            # A model takes minutes to load, so give one up reluctantly.
            scaleDown: {stabilizationWindowSeconds: 900}
