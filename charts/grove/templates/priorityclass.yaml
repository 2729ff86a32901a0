{{- if .Values.priorityClass.enabled -}}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ .Values.priorityClass.name | quote }}
value: {{ int .Values.priorityClass.value }}
globalDefault: false
description: Keeps Grove's operator and admission running when nodes are full.
{{- end }}
