{{/* A map as YAML whose values are all strings: `--set` and bare YAML make numbers and booleans. */}}
{{- define "grove.strings" -}}
{{- $strings := dict -}}
{{- range $key, $value := . -}}
{{- if kindIs "float64" $value -}}
{{- $_ := set $strings $key (toJson $value) -}}
{{- else if not (kindIs "invalid" $value) -}}
{{- $_ := set $strings $key (toString $value) -}}
{{- end -}}
{{- end -}}
{{- toYaml $strings -}}
{{- end -}}

{{/* Takes (list $ labels). */}}
{{- define "grove.labels" -}}
{{- $root := first . -}}
{{- $chart := printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | trimAll "-_." -}}
{{- include "grove.strings" (mergeOverwrite (dict "chart" $chart "release" $root.Release.Name) (last . | default dict)) -}}
{{- end -}}

{{/* Takes (list $ image). */}}
{{- define "grove.image" -}}
{{- $image := last . -}}
{{- $tag := $image.tag | default (first .).Chart.AppVersion | toString -}}
{{- printf "%s%s%s" $image.repository (hasPrefix "sha256:" $tag | ternary "@" ":") $tag -}}
{{- end -}}

{{/* Non-empty if so. `upgradeCRDs` is the Go chart's later name for the switch. It has no default, so it wins. */}}
{{- define "grove.installsCRDs" -}}
{{- $installer := .Values.crdInstaller -}}
{{- if kindIs "bool" $installer.upgradeCRDs | ternary $installer.upgradeCRDs $installer.enabled }}true{{ end -}}
{{- end -}}

{{/* Non-empty if so. */}}
{{- define "grove.manualCertificates" -}}
{{- if eq (.Values.config.server.webhooks.certProvisionMode | default "auto") "manual" }}true{{ end -}}
{{- end -}}

{{- define "grove.leaseNamespace" -}}
{{- .Values.config.leaderElection.resourceNamespace | default .Release.Namespace -}}
{{- end -}}

{{/* The values pass through whole, so the chart cannot fall behind the operator's settings. */}}
{{- define "grove.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- $_ := set $config "apiVersion" "operator.config.grove.io/v1alpha1" -}}
{{- $_ = set $config "kind" "OperatorConfiguration" -}}
{{- $_ = set $config.leaderElection "resourceNamespace" (include "grove.leaseNamespace" .) -}}
{{- $_ = unset $config.server.healthProbes "enable" -}}
{{- toYaml $config -}}
{{- end -}}

{{/* Named after its content, so that a change of configuration rolls the pod. */}}
{{- define "grove.configMapName" -}}
grove-operator-cm-{{ include "grove.config" . | sha256sum | trunc 8 }}
{{- end -}}

{{/* Takes (list $ variables): those that `deployment.env` does not name, and then it. */}}
{{- define "grove.env" -}}
{{- $given := (first .).Values.deployment.env | default list -}}
{{- $named := dict -}}
{{- range $given }}{{ $_ := set $named .name true }}{{ end -}}
{{- $env := list -}}
{{- range last . }}{{ if not (hasKey $named .name) }}{{ $env = append $env . }}{{ end }}{{ end -}}
{{- toYaml (concat $env $given) -}}
{{- end -}}

{{- define "grove.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ .Values.serviceAccount.name | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end -}}
