# What the scripts beside this file share. They source it.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CLUSTER=grove
REGISTRY_CONTAINER=grove-registry
LOCAL_REGISTRY=localhost:${REGISTRY_PORT:-5001}

# Never the shell's own, which may lead to a cluster that matters.
export KUBECONFIG=$PWD/hack/kind/kubeconfig

fail() {
  echo "error: $*" >&2
  exit 1
}

need() {
  local tool page
  for tool; do
    case $tool in
      docker) page=https://docs.docker.com/get-docker/ ;;
      helm) page=https://helm.sh/docs/intro/install/ ;;
      kind) page=https://kind.sigs.k8s.io/docs/user/quick-start/ ;;
      kubectl) page=https://kubernetes.io/docs/tasks/tools/ ;;
    esac
    command -v "$tool" >/dev/null || fail "$tool is not on the PATH: install it from $page"
  done
}

need_docker() {
  need docker
  docker info >/dev/null 2>&1 || fail "Docker does not answer: start it, or use \`make demo\`, which needs none"
}

need_cluster() {
  [[ -f $KUBECONFIG ]] || fail "$KUBECONFIG does not exist: \`make kind-up\` makes a cluster"
}
