{{- /* Helm renders in reverse order of name, so this speaks before a template trips over a missing value. */ -}}
{{- if not .Values.initContainer -}}
{{- fail "the chart's defaults are missing, as after --reuse-values on a release of the Go operator: pass your values with -f, or use --reset-then-reuse-values" -}}
{{- end -}}
{{- /* The Go operator's image has no webhook command, so its pod would never be ready and admission would stay closed. */ -}}
{{- range $image := list .Values.image .Values.crdInstaller.image .Values.initContainer.image -}}
{{- if regexMatch `^v0\.(1\.0-alpha\.|2\.\d+-beta\d)` (toString $image.tag) -}}
{{- fail (printf "the values still name the Go operator's %s:%s: set the repository and tag of this release's image" $image.repository $image.tag) -}}
{{- end -}}
{{- end -}}
{{- /* 10250 is the usual choice on private GKE, but only a pod with an address of its own can have it. */ -}}
{{- range $name := list "webhooks" "healthProbes" "metrics" -}}
{{- if and $.Values.hostNetwork (eq (int (index $.Values.config.server $name).port) 10250) -}}
{{- fail (printf "config.server.%s.port is 10250, which the kubelet has on the node's network: choose another port, or turn hostNetwork off" $name) -}}
{{- end -}}
{{- end -}}
