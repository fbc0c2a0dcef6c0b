# promtool test rules alerts_test.yml
# Instance a goes wrong, and b stays well. Each alert is silent at first, and then fires for a alone.
rule_files: [rules.yml, alerts.yml]
evaluation_interval: 1m

tests:
  - name: a server is gone
    interval: 1m
    input_series:
      - series: 'up{job="pathseal", instance="a"}'
        values: 1x5 0x10
      - series: 'up{job="other", instance="b"}'
        values: 0x15
    alert_rule_test:
      - {alertname: PathsealDown, eval_time: 6m, exp_alerts: []}
      - alertname: PathsealDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, job: pathseal, severity: critical}
            exp_annotations:
              summary: "Prometheus cannot reach a."
              action: "Check that pathseald runs, with --metrics-listen. Its log says why it stopped."

  - name: no cache has data; a server without sources only signs
    interval: 1m
    input_series:
      - series: 'pathseal_router_keys_ready{instance="a"}'
        values: 1x5 0x10
      - series: 'pathseal_router_key_source_keys{instance="a", source="cache"}'
        values: 9x5 0x10
      - series: 'pathseal_router_keys_ready{instance="b"}'
        values: 0x15
    alert_rule_test:
      - {alertname: PathsealCannotValidate, eval_time: 8m, exp_alerts: []}
      - alertname: PathsealCannotValidate
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: "a has no live router keys, and validates no paths."
              action: "Bring the RPKI validator back; `pathseal info` gives the cause. Until then, routers get UNAVAILABLE."

  - name: a source fails
    interval: 1m
    input_series:
      - series: 'pathseal_router_key_source_state{instance="a", source="cache", state="stale"}'
        values: 0x10 1x30
      - series: 'pathseal_router_key_source_state{instance="b", source="cache", state="up"}'
        values: 1x40
    alert_rule_test:
      - {alertname: PathsealRouterKeysStale, eval_time: 20m, exp_alerts: []}
      - alertname: PathsealRouterKeysStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: a, source: cache, severity: warning}
            exp_annotations:
              summary: "Router keys from cache are stale on a."
              action: "Check that the RPKI validator runs and writes. The server's log names a failure's cause."

  - name: a file grows old; SLURM may
    interval: 1m
    input_series:
      - series: 'pathseal_router_key_source_age_seconds{instance="a", kind="file", source="keys"}'
        values: 21000+60x40
      - series: 'pathseal_router_key_source_age_seconds{instance="b", kind="slurm", source="local"}'
        values: 900000+60x40
    alert_rule_test:
      - {alertname: PathsealRouterKeysStale, eval_time: 20m, exp_alerts: []}
      - alertname: PathsealRouterKeysStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: a, source: keys, severity: warning}
            exp_annotations:
              summary: "Router keys from keys are stale on a."
              action: "Check that the RPKI validator runs and writes. The server's log names a failure's cause."

  - name: the pool runs dry
    interval: 1m
    input_series:
      - series: 'pathseal_operations_total{instance="a", operation="path_sign", result="ok"}'
        values: 0+1000x40
      - series: 'pathseal_nonce_pool_misses_total{instance="a"}'
        values: 0x10 0+500x30
      - series: 'pathseal_operations_total{instance="b", operation="sign", result="ok"}'
        values: 0+1000x40
      - series: 'pathseal_nonce_pool_misses_total{instance="b"}'
        values: 0+50x40
    alert_rule_test:
      - {alertname: PathsealNoncePoolMisses, eval_time: 20m, exp_alerts: []}
      - alertname: PathsealNoncePoolMisses
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "Over a tenth of signatures on a find the nonce pool empty."
              action: "Add CPUs or replicas. Signatures stay right, but wait for their nonces."

  - name: requests are refused
    interval: 1m
    input_series:
      - series: 'pathseal_requests_total{instance="a", code="OK"}'
        values: 0+1000x25
      - series: 'pathseal_requests_total{instance="a", code="RESOURCE_EXHAUSTED"}'
        values: 0x10 0+100x15
      - series: 'pathseal_requests_total{instance="b", code="OK"}'
        values: 0+1000x25
      - series: 'pathseal_requests_total{instance="b", code="RESOURCE_EXHAUSTED"}'
        values: 0+5x25
    alert_rule_test:
      - {alertname: PathsealOverloaded, eval_time: 12m, exp_alerts: []}
      - alertname: PathsealOverloaded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: "a refuses over 1% of requests."
              action: "Add CPUs or replicas, or have clients send larger batches and fewer at once."

  - name: failing hops surge; a steady share does not count
    interval: 1m
    input_series:
      - series: 'pathseal_path_hops_total{job="a", result="valid"}'
        values: 0+1000x100
      - series: 'pathseal_path_hops_total{job="a", result="bad_signature"}'
        values: 0x80 0+200x20
      - series: 'pathseal_path_hops_total{job="b", result="valid"}'
        values: 0+1000x100
      - series: 'pathseal_path_hops_total{job="b", result="key_not_found"}'
        values: 0+200x100
    alert_rule_test:
      - {alertname: PathsealInvalidPathSurge, eval_time: 80m, exp_alerts: []}
      - alertname: PathsealInvalidPathSurge
        eval_time: 95m
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations:
              summary: "Over 5% of hops fail, and three times as many as an hour ago."
              action: "Run `pathseal failures | pathseal path explain`. Unknown keys point to the RPKI feed, bad signatures to a peer."

  - name: a server has no vector unit
    interval: 1m
    input_series:
      - series: 'pathseal_build_info{instance="a", backend="portable"}'
        values: 1x20
      - series: 'pathseal_build_info{instance="b", backend="avx2"}'
        values: 1x20
    alert_rule_test:
      - {alertname: PathsealSlowBackEnd, eval_time: 10m, exp_alerts: []}
      - alertname: PathsealSlowBackEnd
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, backend: portable, severity: warning}
            exp_annotations:
              summary: "a runs on the portable back end."
              action: "Remove --backend, or give the machine a CPU model with AVX2 or AVX-512 IFMA."

  - name: requests slow down
    interval: 1m
    input_series:
      - series: 'pathseal_request_duration_seconds_bucket{instance="a", le="1"}'
        values: 0+100x10 1000+50x20
      - series: 'pathseal_request_duration_seconds_bucket{instance="a", le="3"}'
        values: 0+100x30
      - series: 'pathseal_request_duration_seconds_bucket{instance="a", le="+Inf"}'
        values: 0+100x30
      - series: 'pathseal_request_duration_seconds_bucket{instance="b", le="1"}'
        values: 0+100x30
      - series: 'pathseal_request_duration_seconds_bucket{instance="b", le="+Inf"}'
        values: 0+100x30
    alert_rule_test:
      - {alertname: PathsealSlowRequests, eval_time: 15m, exp_alerts: []}
      - alertname: PathsealSlowRequests
        eval_time: 28m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "Over 1% of requests to a take more than a second."
              action: "Look for CPU throttling. If tables are being evicted, raise --table-memory."

  - name: a key file breaks
    interval: 1m
    input_series:
      - series: 'pathseal_damaged_key_files{instance="a"}'
        values: 0x5 1x10
      - series: 'pathseal_damaged_key_files{instance="b"}'
        values: 0x15
    alert_rule_test:
      - {alertname: PathsealDamagedKeyFile, eval_time: 8m, exp_alerts: []}
      - alertname: PathsealDamagedKeyFile
        eval_time: 14m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "A key file on a does not load."
              action: "The log names it. Restore it from a backup."

  - name: the audit log fails
    interval: 1m
    input_series:
      - series: 'pathseal_audit_lines_lost_total{instance="a"}'
        values: 0x5 1+9x10
      - series: 'pathseal_audit_lines_lost_total{instance="b"}'
        values: 3x15
    alert_rule_test:
      - {alertname: PathsealAuditLogFails, eval_time: 5m, exp_alerts: []}
      - alertname: PathsealAuditLogFails
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: "a cannot write its audit log, and so uses no private key."
              action: "Check the log's disk, or the program that reads it."

  - name: scrapes of a gateway fail for 2 minutes
    interval: 1m
    input_series:
      - series: 'up{job="pathseal-gateway", instance="a"}'
        values: 1x5 0x10
      - series: 'up{job="pathseal-gateway", instance="b"}'
        values: 1x15
    alert_rule_test:
      - {alertname: PathsealGatewayDown, eval_time: 6m, exp_alerts: []}
      - alertname: PathsealGatewayDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, job: pathseal-gateway, severity: critical}
            exp_annotations:
              summary: "Prometheus cannot reach the gateway a."
              action: "Check that pathseal-gateway runs. Without it, its sessions are down."

  - name: a session is down for 5 minutes
    interval: 1m
    input_series:
      - series: 'pathseal_gateway_session_up{instance="a", session="s"}'
        values: 1x5 0x10
      - series: 'pathseal_gateway_session_up{instance="b", session="s"}'
        values: 1x15
    alert_rule_test:
      - {alertname: PathsealGatewaySessionDown, eval_time: 8m, exp_alerts: []}
      - alertname: PathsealGatewaySessionDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {instance: a, session: s, severity: critical}
            exp_annotations:
              summary: "A session on a is down."
              action: "The gateway's log says why, and on which side."

  - name: the server has not validated or signed for a gateway for 5 minutes
    interval: 1m
    input_series:
      - series: 'pathseal_gateway_server_up{instance="a", work="sign"}'
        values: 1x5 0x10
      - series: 'pathseal_gateway_server_up{instance="b", work="sign"}'
        values: 1x15
    alert_rule_test:
      - {alertname: PathsealGatewayLacksServer, eval_time: 8m, exp_alerts: []}
      - alertname: PathsealGatewayLacksServer
        eval_time: 13m
        exp_alerts:
          - exp_labels: {instance: a, work: sign, severity: warning}
            exp_annotations:
              summary: "Routes pass a unchecked or unsigned."
              action: "The gateway's log says why. Check pathseald, its router keys and the signing key."

  - name: a route that looks like your own, or that the server refused, goes to a BGPsec neighbour unsigned
    interval: 1m
    input_series:
      - series: 'pathseal_gateway_unsigned_routes_total{instance="a", cause="not_listed"}'
        values: 0x5 1x10
      - series: 'pathseal_gateway_unsigned_routes_total{instance="b", cause="no_mark"}'
        values: 0+9x15
    alert_rule_test:
      - {alertname: PathsealGatewayUnsignedRoutes, eval_time: 5m, exp_alerts: []}
      - alertname: PathsealGatewayUnsignedRoutes
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: a, cause: not_listed, severity: warning}
            exp_annotations:
              summary: "Routes that a was expected to sign have left unsigned."
              action: "Add your own prefixes to originate, and keep other routes with only your AS from being exported."

  - name: over 5% of a session's signed routes are not valid, for 5 minutes
    interval: 1m
    input_series:
      - series: 'pathseal_gateway_received_routes{instance="a", session="s", verdict="not_valid"}'
        values: 1x5 10x10
      - series: 'pathseal_gateway_received_routes{instance="a", session="s", verdict="valid"}'
        values: 90x15
    alert_rule_test:
      - {alertname: PathsealGatewayNotValidRoutes, eval_time: 8m, exp_alerts: []}
      - alertname: PathsealGatewayNotValidRoutes
        eval_time: 13m
        exp_alerts:
          - exp_labels: {instance: a, session: s, severity: warning}
            exp_annotations:
              summary: "Over 5% of the signed routes of a session on a are not valid."
              action: "If all sessions show it, check the router keys. Otherwise ask that neighbour."

  - name: rejected signatures surge; a steady share does not count
    interval: 1m
    input_series:
      - series: 'pathseal_operations_total{job="a", operation="verify", result="ok"}'
        values: 0+1000x100
      - series: 'pathseal_operations_total{job="a", operation="verify", result="rejected"}'
        values: 0x80 0+200x20
      - series: 'pathseal_operations_total{job="b", operation="verify", result="ok"}'
        values: 0+1000x100
      - series: 'pathseal_operations_total{job="b", operation="verify", result="rejected"}'
        values: 0+200x100
    alert_rule_test:
      - {alertname: PathsealRejectedSignatureSurge, eval_time: 80m, exp_alerts: []}
      - alertname: PathsealRejectedSignatureSurge
        eval_time: 95m
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations:
              summary: "Over 5% of signatures are rejected, and three times as many as an hour ago."
              action: "The dashboard names the caller and the key. Check whether a key was replaced."

  - name: the workers fill up
    interval: 1m
    input_series:
      - series: 'pathseal_worker_busy_seconds_total{instance="a"}'
        values: 0x10 0+118x30
      - series: 'pathseal_workers{instance="a"}'
        values: 2x40
      - series: 'pathseal_worker_busy_seconds_total{instance="b"}'
        values: 0+118x40
      - series: 'pathseal_workers{instance="b"}'
        values: 4x40
    alert_rule_test:
      - {alertname: PathsealWorkersFull, eval_time: 25m, exp_alerts: []}
      - alertname: PathsealWorkersFull
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "The workers of a are over 90% busy."
              action: "Add CPUs or replicas. The dashboard shows who sends the work."

  - name: the policy breaks
    interval: 1m
    input_series:
      - series: 'pathseal_access_files_current{instance="a"}'
        values: 1x5 0x10
      - series: 'pathseal_access_files_current{instance="b"}'
        values: 1x15
    alert_rule_test:
      - {alertname: PathsealAccessFilesBroken, eval_time: 6m, exp_alerts: []}
      - alertname: PathsealAccessFilesBroken
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: "The policy or a TLS file of a is broken or gone."
              action: "The log names it. Mend it before the next restart, which it would stop."

  - name: calls are denied
    interval: 1m
    input_series:
      - series: 'pathseal_denials_total{instance="a", listener="tcp"}'
        values: 0x5 1x10
      - series: 'pathseal_denials_total{instance="b", listener="tcp"}'
        values: 7x15
    alert_rule_test:
      - {alertname: PathsealDenials, eval_time: 4m, exp_alerts: []}
      - alertname: PathsealDenials
        eval_time: 7m
        exp_alerts:
          - exp_labels: {instance: a, listener: tcp, severity: warning}
            exp_annotations:
              summary: "a denies calls."
              action: "The log names the callers. Grant what they need, or stop them."

  - name: handshakes keep failing
    interval: 1m
    input_series:
      - series: 'pathseal_tls_handshake_failures_total{instance="a"}'
        values: 0x5 0+10x20
      - series: 'pathseal_tls_handshake_failures_total{instance="b"}'
        values: 0x5 20x20
    alert_rule_test:
      - {alertname: PathsealHandshakesFail, eval_time: 12m, exp_alerts: []}
      - alertname: PathsealHandshakesFail
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "TLS handshakes with a keep failing."
              action: "The log has their addresses and causes. Look for an expired certificate."

  - name: keys are not locked
    interval: 1m
    input_series:
      - series: 'pathseal_secrets_locked{instance="a"}'
        values: 1x5 0x10
      - series: 'pathseal_secrets_locked{instance="b"}'
        values: 1x15
    alert_rule_test:
      - {alertname: PathsealKeysSwappable, eval_time: 8m, exp_alerts: []}
      - alertname: PathsealKeysSwappable
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "Stored keys on a can reach swap."
              action: "Raise RLIMIT_MEMLOCK, and restart the server."

  - name: a key's active version is over 400 days old
    interval: 1m
    input_series:
      - series: 'pathseal_key_age_seconds{instance="a", key="k"}'
        values: 1x5 35000000x90
      - series: 'pathseal_key_age_seconds{instance="b", key="k"}'
        values: 1x95
    alert_rule_test:
      - {alertname: PathsealKeyOld, eval_time: 30m, exp_alerts: []}
      - alertname: PathsealKeyOld
        eval_time: 80m
        exp_alerts:
          - exp_labels: {instance: a, key: k, severity: warning}
            exp_annotations:
              summary: "The key k on a is over 400 days old."
              action: "Rotate it: pathseal key rotate."

  - name: the router keys lack a BGPsec key's active version
    interval: 1m
    input_series:
      - series: 'pathseal_key_in_rpki{instance="a", key="k"}'
        values: 1x5 0x30
      - series: 'pathseal_key_in_rpki{instance="b", key="k"}'
        values: 1x35
    alert_rule_test:
      - {alertname: PathsealKeyNotInRpki, eval_time: 15m, exp_alerts: []}
      - alertname: PathsealKeyNotInRpki
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: a, key: k, severity: critical}
            exp_annotations:
              summary: "The RPKI lacks the active version of k on a."
              action: "Others find its routes not valid. Have it certified, or activate a version that is. Disable a key that is not in use yet."

  - name: a BGPsec key's certificate has under 14 days left
    interval: 1m
    input_series:
      - series: 'pathseal_key_expires_in_seconds{instance="a", key="k", by="certificate"}'
        values: 2000000x5 1000000x30
      - series: 'pathseal_key_expires_in_seconds{instance="b", key="k", by="feed"}'
        values: 20000x35
    alert_rule_test:
      - {alertname: PathsealKeyExpiring, eval_time: 10m, exp_alerts: []}
      - alertname: PathsealKeyExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, key: k, by: certificate, severity: warning}
            exp_annotations:
              summary: "The key k on a is about to expire in the RPKI."
              action: "Renew its certificate, or roll it over. If a feed says so, check that your CA publishes CRLs and manifests."

  - name: the tables do not fit
    interval: 1m
    input_series:
      - series: 'pathseal_table_evictions_total{instance="a"}'
        values: 0x5 0+6000x50
      - series: 'pathseal_hop_cache_evictions_total{instance="b"}'
        values: 0+6000x55
    alert_rule_test:
      - {alertname: PathsealCacheTooSmall, eval_time: 30m, exp_alerts: []}
      - alertname: PathsealCacheTooSmall
        eval_time: 45m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "a keeps dropping tables or known hops for room."
              action: "Raise --table-memory or --hop-cache, whichever the dashboard shows full."
