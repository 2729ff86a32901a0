# Every value of the Go operator's chart outside `config`, none at its default. `owner` says whose labels are whose.
replicaCount: 3
image: {repository: example.com/operator, tag: "sha256:abcd", pullPolicy: Always}
crdInstaller:
  enabled: true
  image: {repository: example.com/crds, tag: v7, pullPolicy: Never}
resources: {limits: {memory: 2Gi}}
securityContext: {runAsUser: 1000}
podSecurityContext: {fsGroup: 2000}
imagePullSecrets: [{name: registry}]
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
podAnnotations: {scrape: true}
priorityClass: {enabled: true, name: high, value: 999999000}
deployment:
  env: [{name: HTTPS_PROXY, value: proxy}]
  labels: {owner: deployment, cost-centre: 12345678}
configMap: {labels: {owner: configMap}}
service: {name: admission, type: NodePort, port: 81, annotations: {internal: true}, labels: {owner: service}}
serviceAccount: {name: robot, automount: true, labels: {owner: serviceAccount}}
metrics:
  serviceMonitor: {enabled: true, name: monitor, labels: {owner: serviceMonitor}}
clusterRole: {name: role, labels: {owner: clusterRole}}
clusterRoleBinding: {name: binding, labels: {owner: clusterRoleBinding}}
leaseRole: {name: lease-role, labels: {owner: leaseRole}}
leaseRoleBinding: {name: lease-binding, labels: {owner: leaseRoleBinding}}
webhookServerSecret: {labels: {owner: webhookServerSecret}}
webhooks:
  caBundle: Q0E=
  podCliqueSetDefaultingWebhook: {labels: {owner: defaulting}, annotations: {inject: defaulting}}
  podCliqueSetValidationWebhook: {labels: {owner: validation}, annotations: {inject: validation}}
  clusterTopologyValidationWebhook: {labels: {owner: topology}, annotations: {inject: topology}}
  authorizerWebhook: {labels: {owner: authorizer}, annotations: {inject: authorizer}}
  # These two belong to webhooks that only the Go operator has.
  podCliqueValidationWebhook: {labels: {a: b}, annotations: {}}
  podCliqueScalingGroupValidationWebhook: {labels: {a: b}, annotations: null}
# The settings that also shape other objects.
config:
  authorizer: {enabled: true, reconcilerServiceAccountUserName: ignored}
  debugging: {enableProfiling: true, pprofBindPort: 7004}
  server:
    webhooks: {port: 7001, serverCertDir: /certs, secretName: pair}
    healthProbes: {port: 7002}
    metrics: {port: 7003}
