# Naming and discovery in a scaling group: each worker learns its rank, and finds the leader of its own replica.
#
# It fits one kind node. There, `kubectl logs -l grove.io/podclique=ranks-0-model-1-worker` shows the answers.
# The sandbox makes the pods, but runs no container.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: ranks
spec:
  replicas: 1
  template:
    cliques:
      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: leader
                image: busybox:1.37
                command: [sh, -c]
                args:
                  - |
                    mkdir -p /tmp/www && echo "hello from $HOSTNAME" > /tmp/www/index.html
                    echo "rank $GROVE_PCSG_POD_INDEX of $GROVE_PCSG_TEMPLATE_NUM_PODS"
                    exec httpd -f -p 8080 -h /tmp/www
                resources:
                  requests: {cpu: 10m, memory: 32Mi}
      - name: worker
        spec:
          roleName: worker
          replicas: 2
          podSpec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: worker
                image: busybox:1.37
                env:
                  # <group object>-<group replica>-<clique>-<pod index>, in the set replica's headless Service.
                  - name: LEADER
                    value: $(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-leader-0.$(GROVE_HEADLESS_SERVICE)
                command: [sh, -c]
                args:
                  - |
                    echo "rank $GROVE_PCSG_POD_INDEX of $GROVE_PCSG_TEMPLATE_NUM_PODS"
                    while true; do wget -qO- -T 5 "http://$LEADER:8080"; sleep 10; done
                resources:
                  requests: {cpu: 10m, memory: 32Mi}
    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]
        replicas: 2
        minAvailable: 1
