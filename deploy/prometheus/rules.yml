# What the alerts are computed from. A share is NaN while there is no traffic.
groups:
  - name: pathseal.rules
    rules:
      - record: instance_operation_result:pathseal_operations:rate5m
        expr: sum by (job, instance, operation, result) (rate(pathseal_operations_total[5m]))

      - record: instance:pathseal_nonce_pool_misses:ratio_rate5m
        expr: |
          sum by (job, instance) (rate(pathseal_nonce_pool_misses_total[5m]))
          / sum by (job, instance) (
            instance_operation_result:pathseal_operations:rate5m{operation=~"sign|path_sign", result="ok"})

      - record: instance:pathseal_requests_refused:ratio_rate5m
        expr: |
          sum by (job, instance) (rate(pathseal_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
          / sum by (job, instance) (rate(pathseal_requests_total[5m]))

      # By hops, since most routes are unsigned, and those count as rejected operations.
      - record: job:pathseal_path_hops_failed:ratio_rate5m
        expr: |
          sum by (job) (rate(pathseal_path_hops_total{result!="valid"}[5m]))
          / sum by (job) (rate(pathseal_path_hops_total[5m]))

      - record: job:pathseal_signatures_rejected:ratio_rate5m
        expr: |
          sum by (job) (instance_operation_result:pathseal_operations:rate5m{operation="verify", result="rejected"})
          / sum by (job) (instance_operation_result:pathseal_operations:rate5m{operation="verify"})

      - record: instance:pathseal_request_duration_seconds:p99_5m
        expr: |
          histogram_quantile(0.99,
            sum by (job, instance, le) (rate(pathseal_request_duration_seconds_bucket[5m])))
