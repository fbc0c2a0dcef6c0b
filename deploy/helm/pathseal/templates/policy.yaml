apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pathseal.metadata" . | nindent 2 }}
data:
  policy.json: {{ dict "grants" .Values.grants | toJson | quote }}
