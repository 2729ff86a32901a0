# A model in production: two instances of vLLM behind a Service, each a leader and a worker on 8 GPUs. 32 GPUs.
# An update needs room for one more instance, and the autoscaler for up to four in all.
#
# Not run on GPUs. Check the flags against your version, and add your network's RDMA devices and NCCL settings.
# The autoscaler needs an adapter that serves the queue's length in the custom metrics API. The pods pass the
# `restricted` Pod Security level. On OpenShift, leave the user and group IDs to the cluster.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: inference-production
value: 100000
description: Models that serve users. They may preempt batch jobs and experiments.
---
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: chat
spec:
  replicas: 1
  updateStrategy:
    type: RollingRecreate
  template:
    priorityClassName: inference-production  # Of the gangs. Each pod spec names it too.
    # An instance that stays unready for this long, with no container restarting, is recreated too.
    terminationDelay: 30m
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]  # The leader comes first, so it is rank 0.
        replicas: 2
        minAvailable: 1
        # A node drain takes one instance at a time.
        disruptionBudget: {maxUnavailable: 1}
        # vLLM takes no new rank into a running model, so the whole instance starts again when one fails.
        recovery: {policy: RecreateReplica}
        # An update starts an extra instance before it takes an old one away.
        rollingUpdate: {maxSurge: 1, maxUnavailable: 0, minReadySeconds: 60, progressDeadline: 90m}
        scaleConfig:
          minReplicas: 2
          maxReplicas: 4
          metrics:
            - type: Pods  # Averaged over the leaders.
              pods:
                metric: {name: "vllm:num_requests_waiting"}
                target: {type: AverageValue, averageValue: "5"}
          behavior:
            # A model takes minutes to load, so an instance is given up only after a quiet quarter of an hour.
            scaleDown: {stabilizationWindowSeconds: 900}
    cliques:
      - name: leader
        labels: {serves: chat}
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            priorityClassName: inference-production
            # The leader leaves the Service while a worker of its instance is down.
            readinessGates:
              - conditionType: grove.io/replica-ready
            terminationGracePeriodSeconds: 120
            automountServiceAccountToken: false
            # Kubernetes would otherwise set VLLM_PORT, which vLLM reads, if a Service were named vllm.
            enableServiceLinks: false
            securityContext: &pod-security
              runAsNonRoot: true
              runAsUser: 1000
              runAsGroup: 1000
              fsGroup: 1000
              seccompProfile: {type: RuntimeDefault}
            tolerations: &tolerations
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: engine
                image: &image vllm/vllm-openai:v0.12.0
                command: [vllm, serve]
                args:
                  - Qwen/Qwen3-235B-A22B
                  - --distributed-executor-backend=mp
                  - --tensor-parallel-size=8
                  - --pipeline-parallel-size=$(GROVE_PCSG_TEMPLATE_NUM_PODS)
                  - --nnodes=$(GROVE_PCSG_TEMPLATE_NUM_PODS)
                  - --node-rank=$(GROVE_PCSG_POD_INDEX)
                  - --master-addr=$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-leader-0.$(GROVE_HEADLESS_SERVICE)
                  - --port=8000
                env: &env
                  - {name: HOME, value: /cache}  # The weights and the compiled kernels go here.
                  - {name: USER, value: vllm}  # PyTorch needs a name, and the image has none for this user.
                ports:
                  - {name: http, containerPort: 8000}
                startupProbe:  # An hour to download and load the weights.
                  httpGet: {path: /health, port: http}
                  periodSeconds: 10
                  timeoutSeconds: 10
                  failureThreshold: 360
                readinessProbe:
                  httpGet: {path: /health, port: http}
                  timeoutSeconds: 10
                livenessProbe:  # A minute of failures restarts the leader, and so recreates the instance.
                  httpGet: {path: /health, port: http}
                  timeoutSeconds: 10
                  failureThreshold: 6
                # Every rank runs on for a minute after it is deleted, so that requests under way can finish.
                lifecycle: &drain
                  preStop:
                    exec: {command: [sleep, "60"]}
                resources: &resources
                  requests: {cpu: "16", memory: 128Gi}
                  limits: {memory: 128Gi, nvidia.com/gpu: "8"}
                securityContext: &container-security
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: {drop: [ALL]}
                volumeMounts: &mounts
                  - {name: shm, mountPath: /dev/shm}
                  - {name: cache, mountPath: /cache}
                  - {name: tmp, mountPath: /tmp}
            volumes: &volumes
              - name: shm  # The ranks of a node share memory. It counts towards the memory limit.
                emptyDir: {medium: Memory, sizeLimit: 16Gi}
              - name: cache  # To keep the weights through a restart, add a volumeClaimTemplate of this name.
                emptyDir: {}
              - name: tmp
                emptyDir: {}
      # A headless worker has no port to probe. The leader's /health fails when the engine has lost it.
      - name: worker
        spec:
          roleName: worker
          replicas: 1
          podSpec:
            priorityClassName: inference-production
            terminationGracePeriodSeconds: 120
            automountServiceAccountToken: false
            enableServiceLinks: false
            securityContext: *pod-security
            tolerations: *tolerations
            containers:
              - name: engine
                image: *image
                command: [vllm, serve]
                args:
                  - Qwen/Qwen3-235B-A22B
                  - --distributed-executor-backend=mp
                  - --tensor-parallel-size=8
                  - --pipeline-parallel-size=$(GROVE_PCSG_TEMPLATE_NUM_PODS)
                  - --nnodes=$(GROVE_PCSG_TEMPLATE_NUM_PODS)
                  - --node-rank=$(GROVE_PCSG_POD_INDEX)
                  - --master-addr=$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-leader-0.$(GROVE_HEADLESS_SERVICE)
                  - --headless
                env: *env
                lifecycle: *drain
                resources: *resources
                securityContext: *container-security
                volumeMounts: *mounts
            volumes: *volumes
---
# Only leaders answer requests.
apiVersion: v1
kind: Service
metadata:
  name: chat-api
spec:
  selector: {serves: chat}
  ports:
    - {name: http, port: 80, targetPort: http}
