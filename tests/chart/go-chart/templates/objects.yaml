apiVersion: v1
kind: Secret
metadata: {name: grove-webhook-server-cert}
type: kubernetes.io/tls
data: {tls.crt: "", tls.key: ""}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: grove-operator}
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/component: operator-deployment
      app.kubernetes.io/name: grove-operator
      app.kubernetes.io/part-of: grove
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: grove-operator
          image: grove-operator:v0.1.0-alpha.13
          readinessProbe:
            httpGet: {path: /readyz, port: 9444}
