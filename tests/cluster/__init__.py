"""The images and the chart on a real kubelet and containerd. `make test-cluster` is the way in."""
