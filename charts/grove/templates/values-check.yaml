{{- /* Helm renders in reverse order of name, so this speaks before a template trips over a missing value. */ -}}
{{- if not .Values.initContainer -}}
{{- fail "the chart's defaults are missing, as after --reuse-values on a release of the Go operator: pass your values with -f, or use --reset-then-reuse-values" -}}
{{- end -}}
