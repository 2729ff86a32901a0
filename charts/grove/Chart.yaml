apiVersion: v2
# The Go operator's chart has this name too, so `helm upgrade` leads from it to this one.
name: grove-charts
description: Grove runs multi-node AI inference on Kubernetes from one object, the PodCliqueSet.
type: application
version: 0.1.0
appVersion: v0.1.0
# The `-0` lets in versions with a suffix, such as those of EKS and GKE.
kubeVersion: ">=1.30.0-0"
keywords: [inference, gang-scheduling, operator]
