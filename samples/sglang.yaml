# SGLang over two nodes, tensor parallel across all 16 GPUs. With more workers, raise --tp-size to match.
#
# Not run on GPUs: only the ranks and addresses were checked. Check the flags against your version, and add a
# volume for the weights and your network's RDMA devices and NCCL settings.
#
# The leader comes first in cliqueNames, so it is rank 0. There is no startsAfter: the leader turns Ready only
# once the workers have joined, so they must not wait for it. The leader's /health can take 20 s to answer.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: deepseek
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        labels: {serves: deepseek}
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            readinessGates:  # The leader leaves the Service while a worker is down.
              - conditionType: grove.io/replica-ready
            containers:
              - name: engine
                image: lmsysorg/sglang:v0.5.5
                command: [python3, -m, sglang.launch_server]
                args:
                  - --model-path=deepseek-ai/DeepSeek-V3
                  - --trust-remote-code
                  - --tp-size=16
                  - --nnodes=$(GROVE_PCSG_TEMPLATE_NUM_PODS)
                  - --node-rank=$(GROVE_PCSG_POD_INDEX)
                  - --dist-init-addr=$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-leader-0.$(GROVE_HEADLESS_SERVICE):20000
                  - --host=0.0.0.0
                  - --port=30000
                ports:
                  - {name: http, containerPort: 30000}
                startupProbe:  # an hour to download and load the weights
                  httpGet: {path: /health, port: http}
                  periodSeconds: 30
                  timeoutSeconds: 30
                  failureThreshold: 120
                readinessProbe:
                  httpGet: {path: /health, port: http}
                  periodSeconds: 30
                  timeoutSeconds: 30
                livenessProbe:  # two minutes of failures restart the rank, and so recreate the replica
                  httpGet: {path: /health, port: http}
                  periodSeconds: 30
                  timeoutSeconds: 30
                  failureThreshold: 4
                resources:
                  limits: {nvidia.com/gpu: "8"}
                volumeMounts:
                  - {name: shm, mountPath: /dev/shm}
            volumes:
              - name: shm
                emptyDir: {medium: Memory, sizeLimit: 16Gi}
      - name: worker
        spec:
          roleName: worker
          replicas: 1
          podSpec:
            containers:
              - name: engine
                image: lmsysorg/sglang:v0.5.5
                command: [python3, -m, sglang.launch_server]
                args:
                  - --model-path=deepseek-ai/DeepSeek-V3
                  - --trust-remote-code
                  - --tp-size=16
                  - --nnodes=$(GROVE_PCSG_TEMPLATE_NUM_PODS)
                  - --node-rank=$(GROVE_PCSG_POD_INDEX)
                  - --dist-init-addr=$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-leader-0.$(GROVE_HEADLESS_SERVICE):20000
                  - --host=0.0.0.0  # a worker serves /health once it has loaded its part
                  - --port=30000
                ports:
                  - {name: http, containerPort: 30000}
                startupProbe:  # an hour to download and load the weights
                  httpGet: {path: /health, port: http}
                  periodSeconds: 30
                  timeoutSeconds: 30
                  failureThreshold: 120
                readinessProbe:
                  httpGet: {path: /health, port: http}
                  periodSeconds: 30
                  timeoutSeconds: 30
                livenessProbe:  # two minutes of failures restart the rank, and so recreate the replica
                  httpGet: {path: /health, port: http}
                  periodSeconds: 30
                  timeoutSeconds: 30
                  failureThreshold: 4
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
  name: deepseek-api
spec:
  selector: {serves: deepseek}
  ports:
    - {name: http, port: 80, targetPort: http}
