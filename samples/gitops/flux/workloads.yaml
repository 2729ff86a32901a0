# Applies a folder of your PodCliqueSets, and is Ready once they are rolled out and available. Needs Flux 2.5.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: models
  namespace: flux-system
spec:
  interval: 10m
  # The first attempts fail until Grove is ready.
  retryInterval: 1m
  timeout: 30m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./models
  prune: true
  wait: true
  healthCheckExprs:
    - apiVersion: grove.io/v1alpha1
      kind: PodCliqueSet
      # Flux has no state for a paused or held update, so one whose set is available counts as current.
      current: >-
        has(status.conditions) && status.conditions.exists(c, c.type == 'Available' && c.status == 'True') &&
        ((has(status.observedGeneration) && status.observedGeneration == metadata.generation) ||
        status.conditions.exists(c, c.type == 'UpdateInProgress' && c.reason == 'Paused' &&
        has(c.observedGeneration) && c.observedGeneration == metadata.generation))
      failed: >-
        has(status.conditions) && status.conditions.exists(c,
        c.reason in ['InvalidSpec', 'ProgressDeadlineExceeded'] &&
        (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
