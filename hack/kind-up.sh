#!/usr/bin/env bash
# A kind cluster with a local registry, and FAKE_NODES nodes that KWOK simulates.

# shellcheck source=hack/common.sh
source "$(dirname "$0")/common.sh"

FAKE_NODES=${FAKE_NODES:-0}
KWOK_VERSION=${KWOK_VERSION:-v0.7.0}

[[ $FAKE_NODES =~ ^(0|[1-9][0-9]*)$ ]] || fail "FAKE_NODES must be a whole number, not '$FAKE_NODES'"
need kind kubectl
need_docker

docker start $REGISTRY_CONTAINER >/dev/null 2>&1 ||
  docker run --detach --restart=always --name $REGISTRY_CONTAINER \
    --publish "127.0.0.1:${LOCAL_REGISTRY#*:}:5000" registry:2

if grep -qx $CLUSTER <<<"$(kind get clusters)"; then
  kind export kubeconfig --name $CLUSTER
else
  kind create cluster --name $CLUSTER --config hack/kind/cluster.yaml --wait 5m ${KIND_IMAGE:+--image "$KIND_IMAGE"}
fi

# On a node, localhost is the node itself. So the name that we push to must lead to the registry's container.
[[ $(docker inspect --format '{{json .NetworkSettings.Networks.kind}}' $REGISTRY_CONTAINER) != null ]] ||
  docker network connect kind $REGISTRY_CONTAINER
hosts=/etc/containerd/certs.d/$LOCAL_REGISTRY
for node in $(kind get nodes --name $CLUSTER); do
  docker exec --interactive "$node" sh -c "mkdir -p $hosts && cat >$hosts/hosts.toml" \
    <<<"[host.\"http://$REGISTRY_CONTAINER:5000\"]"
done

if ((FAKE_NODES)); then
  release=https://github.com/kubernetes-sigs/kwok/releases/download/$KWOK_VERSION
  kubectl apply --filename "$release/kwok.yaml"
  kubectl wait --for=condition=Established crd/stages.kwok.x-k8s.io
  kubectl apply --filename "$release/stage-fast.yaml"
  for ((index = 0; index < FAKE_NODES; index++)); do
    sed "s/INDEX/$index/" hack/kind/fake-node.yaml
  done | kubectl apply --filename -
  kubectl wait --for=condition=Ready --timeout=5m nodes --selector type=kwok
fi

echo "The cluster is up. Next: make deploy, and export KUBECONFIG=$KUBECONFIG"
