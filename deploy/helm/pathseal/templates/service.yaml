# Headless: its name gives every ready replica, and clients balance their calls over them.
apiVersion: v1
kind: Service
metadata:
  {{- include "pathseal.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "pathseal.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 9791, targetPort: grpc}
    - {name: metrics, port: 9790, targetPort: metrics}
