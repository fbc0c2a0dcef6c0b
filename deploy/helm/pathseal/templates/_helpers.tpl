{{- define "pathseal.name" -}}
{{ ternary .Release.Name (printf "%s-pathseal" .Release.Name) (contains "pathseal" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "pathseal.selector" -}}
app.kubernetes.io/name: pathseal
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "pathseal.metadata" -}}
name: {{ include "pathseal.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "pathseal.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The kubelet's own gRPC probe cannot speak TLS, so this asks on the local socket. It takes a service's name. */}}
{{- define "pathseal.probe" -}}
exec:
  command: [pathseal, health, --state-dir, /run/pathseal/state{{ with . }}, --service, {{ . }}{{ end }}]
timeoutSeconds: 5
{{- end }}
