"""A hard day on a full, shared cluster, with a judge that shares no code with the operator: `make soak`."""
