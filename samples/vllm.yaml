# vLLM over two nodes, without Ray: tensor parallel inside each node, a pipeline stage for each. 16 GPUs.
#
# Not run on GPUs: only the ranks and addresses were checked. Check the flags against your version, and add a
# volume for the weights and your network's RDMA devices and NCCL settings.
#
# The leader comes first in cliqueNames, so it is rank 0. There is no startsAfter: the leader turns Ready only
# once the workers have joined, so they must not wait for it.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: qwen
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        labels: {serves: qwen}
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            readinessGates:  # The leader leaves the Service while a worker is down.
              - conditionType: grove.io/replica-ready
            containers:
              - name: engine
                image: vllm/vllm-openai:v0.12.0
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
                ports:
                  - {name: http, containerPort: 8000}
                startupProbe:  # an hour to download and load the weights
                  httpGet: {path: /health, port: http}
                  periodSeconds: 10
                  timeoutSeconds: 10
                  failureThreshold: 360
                readinessProbe:
                  httpGet: {path: /health, port: http}
                  timeoutSeconds: 10
                livenessProbe:  # a minute of failures restarts the leader, and so recreates the replica
                  httpGet: {path: /health, port: http}
                  timeoutSeconds: 10
                  failureThreshold: 6
                resources:
                  limits: {nvidia.com/gpu: "8"}
                volumeMounts:
                  - {name: shm, mountPath: /dev/shm}
            volumes:
              - name: shm
                emptyDir: {medium: Memory, sizeLimit: 16Gi}
      # A headless worker has no port to probe. The leader's /health fails when the engine has lost it.
      - name: worker
        spec:
          roleName: worker
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: vllm/vllm-openai:v0.12.0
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
                resources:
                  limits: {nvidia.com/gpu: "8"}
                volumeMounts:
                  - {name: shm, mountPath: /dev/shm}
            volumes:
              - name: shm
                emptyDir: {medium: Memory, sizeLimit: 16Gi}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]
        replicas: 1
        minAvailable: 1
        # A worker neither exits nor rejoins after its leader restarts, so all ranks start again when one fails.
        recovery: {policy: RecreateReplica}
---
# Only leaders answer requests.
apiVersion: v1
kind: Service
metadata:
  name: qwen-api
spec:
  selector: {serves: qwen}
  ports:
    - {name: http, port: 80, targetPort: http}
