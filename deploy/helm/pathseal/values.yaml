image:
  # No image is published: build one from deploy/Dockerfile, and push it to your registry.
  repository: pathseal
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Without autoscaling.
replicas: 2

keys:
  # A Secret with a file for each key, for --keys-dir. Without one, the replicas only verify.
  secret: ""
  # A Secret whose entry store.key opens encrypted key files.
  storeKeySecret: ""

tls:
  # A Secret with tls.crt and tls.key, as cert-manager writes it.
  secret: ""
  # Required with that: a Secret whose entry ca.crt has the authorities of client certificates.
  # Whoever they certify can claim any name in `grants`, so do not use an issuer that others share.
  clientCaSecret: ""
  # Serve without TLS, and so verification only.
  allowPlaintext: false

# Who may do what with which keys. A change reaches the replicas without a restart.
#   - {identities: [edge1.example.net], operations: [path_sign], keys: ["edge1-*"]}
grants: []

# RPKI caches, as HOST:PORT.
rtr: []

tableMemoryMiB: 512
hopCacheMiB: 256

# Clients look for new replicas only when a connection ends.
maxConnectionAgeSeconds: 300

# More flags for pathseald, such as --verify-signatures.
extraArgs: []

# For IPv6 and IPv4, "[::]".
listenHost: 0.0.0.0

# The server starts a worker for each CPU of its limit.
resources:
  requests: {cpu: "2", memory: 1792Mi}
  limits: {cpu: "2", memory: 1792Mi}

autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 8
  targetCPUPercent: 60

disruptionBudget:
  maxUnavailable: 1

serviceMonitor:
  # It needs the Prometheus Operator.
  enabled: false
  interval: 15s
  labels: {}

# Prefer nodes with AVX-512 IFMA.
nodeSelector: {}
affinity: {}
tolerations: []
