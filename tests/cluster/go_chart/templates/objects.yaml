{{- define "selector" -}}
app.kubernetes.io/component: operator-deployment
app.kubernetes.io/name: grove-operator
app.kubernetes.io/part-of: grove
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: grove-operator}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "grove:system:grove-operator"}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "grove:system:grove-operator"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "grove:system:grove-operator"}
subjects:
  - {kind: ServiceAccount, name: grove-operator, namespace: {{ .Release.Namespace }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: grove-operator-cm-0123abcd}
immutable: true
data: {config.yaml: "logLevel: info"}
---
apiVersion: v1
kind: Secret
metadata: {name: grove-webhook-server-cert}
type: kubernetes.io/tls
data: {tls.crt: "", tls.key: ""}
---
apiVersion: v1
kind: Service
metadata: {name: grove-operator}
spec:
  selector: {{- include "selector" . | nindent 4 }}
  ports:
    - {name: metrics, protocol: TCP, port: 9445, targetPort: 9445}
    - {name: webhooks, protocol: TCP, port: 9443, targetPort: 9443}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: grove-operator}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "selector" . | nindent 8 }}
    spec:
      serviceAccountName: grove-operator
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: grove-operator
          image: {{ .Values.image }}
          args: [sh, -c, "trap exit TERM; cd /tmp; touch healthz readyz; python3 -m http.server 9444 & wait"]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          readinessProbe: {httpGet: {path: /readyz, port: 9444}, periodSeconds: 1, timeoutSeconds: 5}
          volumeMounts:
            - {name: operator-config, mountPath: /etc/grove-operator/config}
            - {name: grove-webhook-server-cert, mountPath: /etc/grove-operator/webhook-certs, readOnly: true}
      volumes:
        - name: operator-config
          configMap: {name: grove-operator-cm-0123abcd}
        - name: grove-webhook-server-cert
          secret: {secretName: grove-webhook-server-cert, defaultMode: 420, optional: true}
{{- range list (list "Mutating" "defaulting" "default") (list "Validating" "validating" "validate") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ index . 0 }}WebhookConfiguration
metadata: {name: podcliqueset-{{ index . 1 }}-webhook}
webhooks:
  - name: pcs.{{ index . 1 }}.webhooks.grove.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: grove-operator
        namespace: {{ $.Release.Namespace }}
        path: /webhooks/{{ index . 2 }}-podcliqueset
        port: 9443
    failurePolicy: Fail
    matchPolicy: Exact
    sideEffects: None
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [podcliquesets]
        scope: Namespaced
{{- end }}
