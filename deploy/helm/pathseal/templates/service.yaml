# Headless: its name gives every replica, and clients balance their calls over them.
apiVersion: v1
kind: Service
metadata:
  {{- include "pathseal.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # A replica without router keys can still sign. Clients ask each for its health themselves.
  publishNotReadyAddresses: true
  selector:
    {{- include "pathseal.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 9791, targetPort: grpc}
    - {name: metrics, port: 9790, targetPort: metrics}
