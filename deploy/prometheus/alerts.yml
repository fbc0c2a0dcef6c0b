# These need rules.yml.
groups:
  - name: pathseal.alerts
    rules:
      - alert: PathsealDown
        expr: up{job="pathseal"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Prometheus cannot reach {{ $labels.instance }}."
          action: "Check that pathseald runs, with --metrics-listen. Its log says why it stopped."

      - alert: PathsealCannotValidate
        expr: pathseal_router_keys_ready == 0 and on (job, instance) pathseal_router_key_source_keys
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has no live router keys, and validates no paths."
          action: "Bring the RPKI validator back; `pathseal info` gives the cause. Until then, routers get UNAVAILABLE."

      - alert: PathsealRouterKeysStale
        expr: |
          max by (job, instance, source) (
            pathseal_router_key_source_state{state!="up"} == 1
            or pathseal_router_key_source_age_seconds{kind!="slurm"} > 6 * 3600)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Router keys from {{ $labels.source }} are stale on {{ $labels.instance }}."
          action: "Check that the RPKI validator runs and writes. The server's log names a failure's cause."

      - alert: PathsealNoncePoolMisses
        expr: instance:pathseal_nonce_pool_misses:ratio_rate5m > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Over a tenth of signatures on {{ $labels.instance }} find the nonce pool empty."
          action: "Add CPUs or replicas. Signatures stay right, but wait for their nonces."

      - alert: PathsealOverloaded
        expr: instance:pathseal_requests_refused:ratio_rate5m > 0.01
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} refuses over 1% of requests."
          action: "Add CPUs or replicas, or have clients send larger batches and fewer at once."

      - alert: PathsealInvalidPathSurge
        expr: |
          job:pathseal_path_hops_failed:ratio_rate5m > 0.05
          unless job:pathseal_path_hops_failed:ratio_rate5m
            < 3 * (job:pathseal_path_hops_failed:ratio_rate5m offset 1h)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Over 5% of hops fail, and three times as many as an hour ago."
          action: "Run `pathseal failures | pathseal path explain`. Unknown keys point to the RPKI feed, bad signatures to a peer."

      - alert: PathsealSlowBackEnd
        expr: pathseal_build_info{backend=~"scalar|portable"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} runs on the {{ $labels.backend }} back end."
          action: "Remove --backend, or give the machine a CPU model with AVX2 or AVX-512 IFMA."

      - alert: PathsealSlowRequests
        expr: instance:pathseal_request_duration_seconds:p99_5m > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Over 1% of requests to {{ $labels.instance }} take more than a second."
          action: "Look for CPU throttling. If tables are being evicted, raise --table-memory."

      - alert: PathsealDamagedKeyFile
        expr: pathseal_damaged_key_files > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A key file on {{ $labels.instance }} does not load."
          action: "The log names it. Restore it from a backup."

      - alert: PathsealAuditLogFails
        expr: increase(pathseal_audit_lines_lost_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot write its audit log, and so uses no private key."
          action: "Check the log's disk, or the program that reads it."

      - alert: PathsealRejectedSignatureSurge
        expr: |
          job:pathseal_signatures_rejected:ratio_rate5m > 0.05
          unless job:pathseal_signatures_rejected:ratio_rate5m
            < 3 * (job:pathseal_signatures_rejected:ratio_rate5m offset 1h)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Over 5% of signatures are rejected, and three times as many as an hour ago."
          action: "The dashboard names the caller and the key. Check whether a key was replaced."

      - alert: PathsealWorkersFull
        expr: rate(pathseal_worker_busy_seconds_total[5m]) / pathseal_workers > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The workers of {{ $labels.instance }} are over 90% busy."
          action: "Add CPUs or replicas. The dashboard shows who sends the work."

      - alert: PathsealAccessFilesBroken
        expr: pathseal_access_files_current == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The policy or a TLS file of {{ $labels.instance }} is broken or gone."
          action: "The log names it. Mend it before the next restart, which it would stop."

      - alert: PathsealDenials
        expr: increase(pathseal_denials_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} denies calls."
          action: "The log names the callers. Grant what they need, or stop them."

      - alert: PathsealHandshakesFail
        expr: increase(pathseal_tls_handshake_failures_total[5m]) > 5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "TLS handshakes with {{ $labels.instance }} keep failing."
          action: "The log has their addresses and causes. Look for an expired certificate."

      - alert: PathsealKeysSwappable
        expr: pathseal_secrets_locked == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Stored keys on {{ $labels.instance }} can reach swap."
          action: "Raise RLIMIT_MEMLOCK, and restart the server."

      - alert: PathsealKeyOld
        expr: pathseal_key_age_seconds > 400 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The key {{ $labels.key }} on {{ $labels.instance }} is over 400 days old."
          action: "Rotate it: pathseal key rotate."

      - alert: PathsealKeyNotInRpki
        expr: pathseal_key_in_rpki == 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "The RPKI lacks the active version of {{ $labels.key }} on {{ $labels.instance }}."
          action: "Others find its routes not valid. Have it certified, or activate a version that is. Disable a key that is not in use yet."

      - alert: PathsealKeyExpiring
        expr: |
          pathseal_key_expires_in_seconds{by="certificate"} < 14 * 86400
          or pathseal_key_expires_in_seconds{by="feed"} < 3600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The key {{ $labels.key }} on {{ $labels.instance }} is about to expire in the RPKI."
          action: "Renew its certificate, or roll it over. If a feed says so, check that your CA publishes CRLs and manifests."

      - alert: PathsealCacheTooSmall
        expr: |
          rate(pathseal_table_evictions_total[5m]) > 10
          or rate(pathseal_hop_cache_evictions_total[5m]) > 1000
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps dropping tables or known hops for room."
          action: "Raise --table-memory or --hop-cache, whichever the dashboard shows full."

      - alert: PathsealGatewayDown
        expr: up{job="pathseal-gateway"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Prometheus cannot reach the gateway {{ $labels.instance }}."
          action: "Check that pathseal-gateway runs. Without it, its sessions are down."

      - alert: PathsealGatewaySessionDown
        expr: pathseal_gateway_session_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "A session on {{ $labels.instance }} is down."
          action: "The gateway's log says why, and on which side."

      - alert: PathsealGatewayLacksServer
        expr: pathseal_gateway_server_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Routes pass {{ $labels.instance }} unchecked or unsigned."
          action: "The gateway's log says why. Check pathseald, its router keys and the signing key."

      - alert: PathsealGatewayUnsignedRoutes
        expr: increase(pathseal_gateway_unsigned_routes_total{cause=~"not_listed|refused"}[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Routes that {{ $labels.instance }} was expected to sign have left unsigned."
          action: "Add your own prefixes to originate, and keep other routes with only your AS from being exported."

      - alert: PathsealGatewayNotValidRoutes
        expr: |
          sum by (job, instance, session) (pathseal_gateway_received_routes{verdict="not_valid"})
          / sum by (job, instance, session) (pathseal_gateway_received_routes{verdict=~"valid|not_valid"})
          > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Over 5% of the signed routes of a session on {{ $labels.instance }} are not valid."
          action: "If all sessions show it, check the router keys. Otherwise ask that neighbour."
