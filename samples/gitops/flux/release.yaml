# Installs Grove. Put in your own repository and images.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: grove
  namespace: flux-system
spec:
  interval: 1h
  url: https://git.example.com/grove.git
  ref: {tag: v0.1.0}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: grove
  namespace: flux-system
spec:
  interval: 10m
  releaseName: grove
  targetNamespace: grove-system
  storageNamespace: grove-system
  chart:
    spec:
      chart: charts/grove
      sourceRef: {kind: GitRepository, name: grove}
  # The installer keeps the CRDs, and never downgrades them.
  install: {createNamespace: true, crds: Skip}
  upgrade: {crds: Skip}
  driftDetection: {mode: enabled}
  values:
    image: {repository: registry.example.com/grove-operator}
    initContainer:
      image: {repository: registry.example.com/grove-initc}
    crdInstaller:
      enabled: true
      image: {repository: registry.example.com/grove-install-crds}
    # The webhook fills the Secret, which would count as drift if the chart rendered it.
    webhookServerSecret: {enabled: false}
