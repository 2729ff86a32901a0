"""Whether a gang's pods fit on the cluster's nodes, and where: a prediction of kube-scheduler, without I/O."""
