#!/usr/bin/env bash
# Adds metrics-server, which autoscaling needs, to the kind cluster.

# shellcheck source=hack/common.sh
source "$(dirname "$0")/common.sh"

METRICS_SERVER_VERSION=${METRICS_SERVER_VERSION:-v0.8.0}

need kubectl
need_cluster

kubectl apply --filename \
  "https://github.com/kubernetes-sigs/metrics-server/releases/download/$METRICS_SERVER_VERSION/components.yaml"
# kind's kubelets sign their own certificates.
kubectl --namespace kube-system patch deployment metrics-server --type json --patch \
  '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--kubelet-insecure-tls"}]'
kubectl --namespace kube-system rollout status deployment metrics-server --timeout=5m
