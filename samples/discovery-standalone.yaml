# Naming and discovery among standalone cliques: two clients find the server of their own set replica.
#
# It fits one kind node. There, `kubectl logs -l grove.io/podclique=hello-0-client` shows the server's answers.
# The sandbox makes the pods, but runs no container.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: hello
spec:
  replicas: 2
  template:
    cliques:
      - name: server
        spec:
          roleName: server
          replicas: 1
          podSpec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: server
                image: busybox:1.37
                command: [sh, -c]
                args:
                  - |
                    mkdir -p /tmp/www && echo "hello from $HOSTNAME" > /tmp/www/index.html
                    echo "serving as $GROVE_PCLQ_NAME-$GROVE_PCLQ_POD_INDEX.$GROVE_HEADLESS_SERVICE"
                    exec httpd -f -p 8080 -h /tmp/www
                resources:
                  requests: {cpu: 10m, memory: 32Mi}
      - name: client
        spec:
          roleName: client
          replicas: 2
          podSpec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: client
                image: busybox:1.37
                env:
                  # <set>-<set replica>-<clique>-<pod index>, in the replica's headless Service.
                  - name: SERVER
                    value: $(GROVE_PCS_NAME)-$(GROVE_PCS_INDEX)-server-0.$(GROVE_HEADLESS_SERVICE)
                command: [sh, -c]
                args:
                  - |
                    echo "client $GROVE_PCLQ_POD_INDEX of set replica $GROVE_PCS_INDEX"
                    while true; do wget -qO- -T 5 "http://$SERVER:8080"; sleep 10; done
                resources:
                  requests: {cpu: 10m, memory: 32Mi}
