# Installs Grove. Put in your own repository and images.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: grove
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/grove.git
    targetRevision: v0.1.0
    path: charts/grove
    helm:
      # The installer keeps the CRDs and, unlike a sync of an older revision, never downgrades them.
      skipCrds: true
      valuesObject:
        image: {repository: registry.example.com/grove-operator}
        initContainer:
          image: {repository: registry.example.com/grove-initc}
        crdInstaller:
          enabled: true
          image: {repository: registry.example.com/grove-install-crds}
        # The webhook fills the Secret, which would count as drift if the chart rendered it.
        webhookServerSecret: {enabled: false}
  destination:
    server: https://kubernetes.default.svc
    namespace: grove-system
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
