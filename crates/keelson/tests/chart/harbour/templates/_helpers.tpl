{{- define "labels" -}}
{helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}, app.kubernetes.io/managed-by: {{ .Release.Service }} }
{{- end }}

{{- define "pod" -}}
{restartPolicy: Never, containers: [{name: main, image: "{{ . }}"}]}
{{- end }}
