apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "pathseal.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "pathseal.selector" . | nindent 6 }}
