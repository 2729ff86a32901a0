apiVersion: v2
# The Go operator's chart has this name too, so `helm upgrade` leads from it to this one.
name: grove-charts
description: Grove runs multi-node AI inference on Kubernetes from one object, the PodCliqueSet.
type: application
version: 0.1.0
appVersion: v0.1.0
keywords: [inference, gang-scheduling, operator]
