rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one stuck subtask is enough, and a steady lag of an hour is not
    interval: 5m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_dayclose_watermarkLagSeconds{job_name="settlements",subtask_index="0"}'
        values: 3600+0x60
      - series: 'flink_taskmanager_job_task_operator_dayclose_watermarkLagSeconds{job_name="settlements",subtask_index="1"}'
        values: 0+300x60
    alert_rule_test:
      - {eval_time: 3h, alertname: DaycloseWatermarkStuck, exp_alerts: []}
      - eval_time: 3h30m
        alertname: DaycloseWatermarkStuck
        exp_alerts:
          - exp_labels: {severity: warning, job_name: settlements}
            exp_annotations:
              summary: The write watermark of settlements is over 3 hours old.

  - name: rows on one replica fire unless a second is soon back
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_dayclose_singleReplica{job_name="settlements"}'
        values: 1 1 0 1+0x10
    alert_rule_test:
      - {eval_time: 6m, alertname: DaycloseSingleReplica, exp_alerts: []}
      - eval_time: 9m
        alertname: DaycloseSingleReplica
        exp_alerts:
          - exp_labels: {severity: critical, job_name: settlements}
            exp_annotations:
              summary: settlements commits rows that only one replica has. Bring another replica back.

  - name: a violation fires at once
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_dayclose_checkViolations{job_name="settlements"}'
        values: 0 0 1
    alert_rule_test:
      - {eval_time: 1m, alertname: DaycloseGuardViolation, exp_alerts: []}
      - eval_time: 2m
        alertname: DaycloseGuardViolation
        exp_alerts:
          - exp_labels: {severity: critical, job_name: settlements}
            exp_annotations:
              summary: A retry by settlements can be counted twice. Run dayclose check.

  - name: each mistake in a pipeline fires once it has lasted
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_dayclose_eventTimeMismatch{job_name="settlements"}'
        values: 0 1+0x10
      - series: 'flink_taskmanager_job_task_operator_dayclose_futureWatermark{job_name="settlements"}'
        values: 0 1+0x10
      - series: 'flink_taskmanager_job_task_operator_dayclose_sharedPipelineName{job_name="settlements"}'
        values: 0 1+0x10
    alert_rule_test:
      - {eval_time: 3m, alertname: DaycloseEventTimeMismatch, exp_alerts: []}
      - eval_time: 7m
        alertname: DaycloseEventTimeMismatch
        exp_alerts:
          - exp_labels: {severity: critical, job_name: settlements}
            exp_annotations:
              summary: The table has no rows where the event time of settlements says, so no day closes. Run dayclose status.
      - {eval_time: 3m, alertname: DaycloseFutureWatermark, exp_alerts: []}
      - eval_time: 7m
        alertname: DaycloseFutureWatermark
        exp_alerts:
          - exp_labels: {severity: warning, job_name: settlements}
            exp_annotations:
              summary: The Flink watermark of settlements is in the future. Run dayclose status.
      - {eval_time: 3m, alertname: DaycloseSharedPipelineName, exp_alerts: []}
      - eval_time: 7m
        alertname: DaycloseSharedPipelineName
        exp_alerts:
          - exp_labels: {severity: warning, job_name: settlements}
            exp_annotations:
              summary: settlements shares its pipeline name with another live job. Run dayclose status.

  - name: a guard that stays away fires, and one that restarts does not
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_dayclose_checkViolations{job_name="settlements"}'
        values: 0+0x10 stale _x3 0+0x25 stale
    alert_rule_test:
      - {eval_time: 25m, alertname: DaycloseGuardGone, exp_alerts: []}
      - eval_time: 55m
        alertname: DaycloseGuardGone
        exp_alerts:
          - exp_labels: {severity: critical, job_name: settlements}
            exp_annotations:
              summary: settlements has stopped, or its guard refuses to start. Run dayclose check.

  - name: one repeat of the checks may fail, but not all of them
    interval: 5m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_dayclose_checkFailures{job_name="settlements"}'
        values: 0 1+0x10 2+1x12
    alert_rule_test:
      - {eval_time: 40m, alertname: DaycloseChecksFailing, exp_alerts: []}
      - eval_time: 100m
        alertname: DaycloseChecksFailing
        exp_alerts:
          - exp_labels: {severity: warning, job_name: settlements}
            exp_annotations:
              summary: settlements cannot repeat its checks, so its settings are unverified.

  - name: one failed publication is let go, and a series of them is not
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_dayclose_publishFailures{job_name="settlements"}'
        values: 0 1+0x38 2+1x30
    alert_rule_test:
      - {eval_time: 20m, alertname: DayclosePublishFailing, exp_alerts: []}
      - eval_time: 60m
        alertname: DayclosePublishFailing
        exp_alerts:
          - exp_labels: {severity: warning, job_name: settlements}
            exp_annotations:
              summary: settlements keeps failing to publish its write watermark.

  - name: the first night verifies yesterday, and the second does not; an unaffected report never fires
    interval: 5m
    input_series:
      - series: 'dayclose_newest_verified_day_end_timestamp_seconds{table="shop.events",report="shop.rpt"}'
        values: 0+0x300 86400+0x400
      - series: 'dayclose_outcomes{table="shop.events",report="shop.rpt",outcome="unaffected"}'
        values: 0+0x700
      - series: 'dayclose_newest_verified_day_end_timestamp_seconds{table="shop.events",report="shop.last_seen"}'
        values: 0+0x700
      - series: 'dayclose_outcomes{table="shop.events",report="shop.last_seen",outcome="unaffected"}'
        values: 3+0x700
    alert_rule_test:
      - {eval_time: 32h, alertname: DaycloseYesterdayUnverified, exp_alerts: []}
      - {eval_time: 54h, alertname: DaycloseYesterdayUnverified, exp_alerts: []}
      - eval_time: 56h
        alertname: DaycloseYesterdayUnverified
        exp_alerts:
          - exp_labels: {severity: critical, table: shop.events, report: shop.rpt}
            exp_annotations:
              summary: Yesterday is not verified in shop.rpt. Run dayclose status.

  - name: a held day fires, and a rebuilt one does not
    interval: 1m
    input_series:
      - series: 'dayclose_outcomes{table="shop.events",report="shop.rpt",outcome="rebuilt"}'
        values: 3 3
      - series: 'dayclose_outcomes{table="shop.events",report="shop.rpt",outcome="held"}'
        values: 0 2
    alert_rule_test:
      - {eval_time: 0m, alertname: DaycloseDriftRemains, exp_alerts: []}
      - eval_time: 1m
        alertname: DaycloseDriftRemains
        exp_alerts:
          - exp_labels: {severity: critical, table: shop.events, report: shop.rpt}
            exp_annotations:
              summary: shop.rpt has 2 drifted or held day(s).

  - name: a night without success fires
    interval: 5m
    input_series:
      - series: 'dayclose_last_success_timestamp_seconds{table="shop.events"}'
        values: 3600+0x400
    alert_rule_test:
      - {eval_time: 31h, alertname: DaycloseNoRecentSuccess, exp_alerts: []}
      - eval_time: 33h
        alertname: DaycloseNoRecentSuccess
        exp_alerts:
          - exp_labels: {severity: warning, table: shop.events}
            exp_annotations:
              summary: No run on shop.events has ended with exit code 0 for 31 hours.

  - name: metrics that vanish are noticed
    interval: 5m
    input_series:
      - series: 'dayclose_last_run_timestamp_seconds{table="shop.events"}'
        values: 0+0x24
    alert_rule_test:
      - {eval_time: 2h, alertname: DaycloseMetricsMissing, exp_alerts: []}
      - eval_time: 4h
        alertname: DaycloseMetricsMissing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus has no metrics of any Dayclose run.

  - name: a rebuild is announced, and the notice ends
    interval: 5m
    input_series:
      - series: 'dayclose_rebuilt_timestamp_seconds{table="shop.events",report="shop.rpt",day="2026-03-08"}'
        values: 0+0x200
    alert_rule_test:
      - eval_time: 1h
        alertname: DaycloseDayRebuilt
        exp_alerts:
          - exp_labels: {severity: info, table: shop.events, report: shop.rpt, day: "2026-03-08"}
            exp_annotations:
              summary: 2026-03-08 was rebuilt in shop.rpt, so its published numbers have changed.
      - {eval_time: 13h, alertname: DaycloseDayRebuilt, exp_alerts: []}
