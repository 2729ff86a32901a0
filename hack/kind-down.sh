#!/usr/bin/env bash
# Deletes the kind cluster, its registry and its kubeconfig.

# shellcheck source=hack/common.sh
source "$(dirname "$0")/common.sh"

need kind
need_docker

kind delete cluster --name $CLUSTER
if docker container inspect $REGISTRY_CONTAINER >/dev/null 2>&1; then
  docker rm --force --volumes $REGISTRY_CONTAINER
fi
rm -f "$KUBECONFIG"
