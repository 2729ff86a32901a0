#!/usr/bin/env bash
# Builds and pushes the images, and installs or upgrades the chart with them.

# shellcheck source=hack/common.sh
source "$(dirname "$0")/common.sh"

NAMESPACE=${NAMESPACE:-grove-system}
CONTAINER_REGISTRY=${CONTAINER_REGISTRY:-$LOCAL_REGISTRY}
KUBECONFIG=${DEPLOY_KUBECONFIG:-$KUBECONFIG}

need helm
need_cluster
need_docker

values=()
for pair in image=grove-operator crdInstaller.image=grove-install-crds initContainer.image=grove-initc; do
  key=${pair%=*} target=${pair#*=}
  repository=${CONTAINER_REGISTRY%/}/$target
  docker build --target "$target" --tag "$repository:dev" .
  # Under a fixed tag, a node would keep the image that it has and the Deployment would not roll.
  id=$(docker image inspect --format '{{.Id}}' "$repository:dev")
  tag=dev-${id: -12}
  docker tag "$repository:dev" "$repository:$tag"
  docker push "$repository:$tag"
  values+=(--set-string "$key.repository=$repository,$key.tag=$tag")
done

helm upgrade --install grove charts/grove --namespace "$NAMESPACE" --create-namespace --wait \
  ${VALUES:+--values "$VALUES"} "${values[@]}"
