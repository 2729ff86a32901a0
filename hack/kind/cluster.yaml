apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
# Where kind-up.sh tells containerd of the local registry.
containerdConfigPatches:
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"
