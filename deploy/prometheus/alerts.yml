# docs/guides/monitoring.md says what to do about each. Test with: promtool test rules deploy/prometheus/alerts.test.yml
groups:
  - name: dayclose-guard
    rules:
      - alert: DaycloseWatermarkStuck
        expr: max by (job_name) (flink_taskmanager_job_task_operator_dayclose_watermarkLagSeconds) > 3 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The write watermark of {{ $labels.job_name }} is over 3 hours old."

      - alert: DaycloseGuardViolation
        expr: max by (job_name) (flink_taskmanager_job_task_operator_dayclose_checkViolations) > 0
        labels: {severity: critical}
        annotations:
          summary: "A retry by {{ $labels.job_name }} can be counted twice. Run dayclose check."

      # A pipeline that has lost one of the two enforced settings fails at each restart, before it has any metric.
      - alert: DaycloseGuardGone
        expr: >
          max by (job_name) (last_over_time(flink_taskmanager_job_task_operator_dayclose_checkViolations[2h]))
          unless max by (job_name) (flink_taskmanager_job_task_operator_dayclose_checkViolations)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} has stopped, or its guard refuses to start. Run dayclose check."

      - alert: DaycloseChecksFailing
        expr: max by (job_name) (increase(flink_taskmanager_job_task_operator_dayclose_checkFailures[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} cannot repeat its checks, so its settings are unverified."

      - alert: DayclosePublishFailing
        expr: sum by (job_name) (increase(flink_taskmanager_job_task_operator_dayclose_publishFailures[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} keeps failing to publish its write watermark."

      - alert: DaycloseEventTimeMismatch
        expr: max by (job_name) (flink_taskmanager_job_task_operator_dayclose_eventTimeMismatch) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The table has no rows where the event time of {{ $labels.job_name }} says, so no day closes. Run dayclose status."

      - alert: DaycloseFutureWatermark
        expr: max by (job_name) (flink_taskmanager_job_task_operator_dayclose_futureWatermark) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The Flink watermark of {{ $labels.job_name }} is in the future. Run dayclose status."

      - alert: DaycloseSharedPipelineName
        expr: max by (job_name) (flink_taskmanager_job_task_operator_dayclose_sharedPipelineName) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} shares its pipeline name with another live job. Run dayclose status."

      - alert: DaycloseSingleReplica
        expr: max by (job_name) (flink_taskmanager_job_task_operator_dayclose_singleReplica) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} commits rows that only one replica has. Bring another replica back."

  - name: dayclose-job
    rules:
      # The newest verified day ended 24 + 7 hours ago, so it is 07:00 in the table's zone and that day is not yesterday.
      # An unaffected report is never compared, and needs no verification.
      - alert: DaycloseYesterdayUnverified
        expr: >
          time() - max by (table, report) (dayclose_newest_verified_day_end_timestamp_seconds) > 31 * 3600
          unless on (table, report) dayclose_outcomes{outcome="unaffected"} > 0
        labels: {severity: critical}
        annotations:
          summary: "Yesterday is not verified in {{ $labels.report }}. Run dayclose status."

      - alert: DaycloseDriftRemains
        expr: sum by (table, report) (dayclose_outcomes{outcome=~"drifted|held"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.report }} has {{ $value }} drifted or held day(s)."

      - alert: DaycloseNoRecentSuccess
        expr: time() - max by (table) (dayclose_last_success_timestamp_seconds) > 31 * 3600
        labels: {severity: warning}
        annotations:
          summary: "No run on {{ $labels.table }} has ended with exit code 0 for 31 hours."

      - alert: DaycloseMetricsMissing
        expr: absent(dayclose_last_run_timestamp_seconds)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Prometheus has no metrics of any Dayclose run."

      - alert: DaycloseDayRebuilt
        expr: time() - max by (table, report, day) (dayclose_rebuilt_timestamp_seconds) < 12 * 3600
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.day }} was rebuilt in {{ $labels.report }}, so its published numbers have changed."
