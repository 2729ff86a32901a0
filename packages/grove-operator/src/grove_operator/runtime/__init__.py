"""A small Kubernetes controller runtime. It knows nothing of Grove."""
