{{- $server := .Values.config.server -}}
{{- $account := dict "name" "GROVE_OPERATOR_SERVICE_ACCOUNT_NAME" "valueFrom" (dict "fieldRef" (dict "apiVersion" "v1" "fieldPath" "spec.serviceAccountName")) -}}
{{- $service := dict "name" "GROVE_OPERATOR_SERVICE_NAME" "value" .Values.service.name -}}
{{- $waiter := dict "name" "GROVE_INIT_CONTAINER_IMAGE" "value" (include "grove.image" (list . .Values.initContainer.image)) -}}
{{- $annotations := mergeOverwrite (dict "kubectl.kubernetes.io/default-container" "grove-operator") (.Values.podAnnotations | default dict) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: grove-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "grove.labels" (list . .Values.deployment.labels) | nindent 4 }}
spec:
  replicas: {{ int .Values.replicaCount }}
  {{- if .Values.hostNetwork }}
  {{- /* An old pod holds its node's ports, so a new one may have nowhere to run until the old one is gone. */}}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels: {{- include "grove.strings" .Values.deployment.labels | nindent 6 }}
  template:
    metadata:
      labels: {{- include "grove.labels" (list . .Values.deployment.labels) | nindent 8 }}
      annotations: {{- include "grove.strings" $annotations | nindent 8 }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name | quote }}
      automountServiceAccountToken: false
      restartPolicy: Always
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.dnsPolicy | default (and .Values.hostNetwork "ClusterFirstWithHostNet") }}
      dnsPolicy: {{ . }}
      {{- end }}
      {{- if .Values.priorityClass.enabled }}
      priorityClassName: {{ .Values.priorityClass.name | quote }}
      {{- end }}
      {{- with .Values.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- include "grove.strings" . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if .Values.affinity }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      {{- else if gt (int .Values.replicaCount) 1 }}
      {{- /* A requirement would stall a rollout on a cluster with no more nodes than replicas. */}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "grove.strings" .Values.deployment.labels | nindent 20 }}
      {{- end }}
      {{- if include "grove.installsCRDs" . }}
      initContainers:
        - name: crd-installer
          image: {{ include "grove.image" (list . .Values.crdInstaller.image) | quote }}
          imagePullPolicy: {{ .Values.crdInstaller.image.pullPolicy }}
          {{- include "grove.container" (list . .Values.resources) | nindent 10 }}
      {{- end }}
      containers:
        - name: grove-operator
          image: {{ include "grove.image" (list . .Values.image) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [--config=/etc/grove-operator/config/config.yaml]
          env: {{- include "grove.env" (list . (list $account $waiter)) | nindent 12 }}
          ports:
            - {name: metrics, containerPort: {{ int $server.metrics.port }}, protocol: TCP}
            {{- if .Values.hostNetwork }}
            {{- /* The scheduler keeps apart only the ports that a pod declares. */}}
            - {name: health, containerPort: {{ int $server.healthProbes.port }}, protocol: TCP}
            {{- end }}
            {{- if .Values.config.debugging.enableProfiling }}
            - {name: pprof, containerPort: {{ int .Values.config.debugging.pprofBindPort }}, protocol: TCP}
            {{- end }}
          {{- /* No readiness probe: admission fails closed, so a busy operator must not take the pod out of the Service. */}}
          {{- if $server.healthProbes.enable }}
          livenessProbe:
            httpGet: {path: /healthz, port: {{ int $server.healthProbes.port }}}
            initialDelaySeconds: 15
            timeoutSeconds: 5
            failureThreshold: 6
          {{- end }}
          {{- include "grove.container" (list . .Values.resources) | nindent 10 }}
            - name: operator-config
              mountPath: /etc/grove-operator/config
              readOnly: true
        - name: grove-webhook
          image: {{ include "grove.image" (list . .Values.image) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/grove-webhook]
          args: [--config=/etc/grove-operator/config/config.yaml]
          env: {{- include "grove.env" (list . (list $account $service)) | nindent 12 }}
          ports:
            - {name: webhooks, containerPort: {{ int $server.webhooks.port }}, protocol: TCP}
          {{- if $server.healthProbes.enable }}
          livenessProbe:
            httpGet: {path: /healthz, port: {{ int $server.webhooks.port }}, scheme: HTTPS}
            initialDelaySeconds: 15
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: {{ int $server.webhooks.port }}, scheme: HTTPS}
            periodSeconds: 3
            timeoutSeconds: 5
          {{- end }}
          {{- include "grove.container" (list . (.Values.webhooks.resources | default .Values.resources)) | nindent 10 }}
            - name: operator-config
              mountPath: /etc/grove-operator/config
              readOnly: true
            - name: grove-webhook-server-cert
              mountPath: {{ $server.webhooks.serverCertDir | quote }}
              readOnly: true
      volumes:
        - name: kube-api-access-grove
          projected:
            defaultMode: 420
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 43200}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items:
                    - path: namespace
                      fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
        - name: operator-config
          configMap:
            name: {{ include "grove.configMapName" . }}
        - name: grove-webhook-server-cert
          secret:
            secretName: {{ $server.webhooks.secretName | quote }}
            defaultMode: 420
            {{- /* The pod may have to start in order to create it. */}}
            optional: true

{{- /* What all containers have. Takes (list $ resources), and ends in a list of mounts that the caller may continue. */}}
{{- define "grove.container" -}}
terminationMessagePolicy: FallbackToLogsOnError
{{- with last . }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with (first .).Values.securityContext }}
securityContext: {{- toYaml . | nindent 2 }}
{{- end }}
volumeMounts:
  - name: kube-api-access-grove
    mountPath: /var/run/secrets/kubernetes.io/serviceaccount
    readOnly: true
{{- end }}
