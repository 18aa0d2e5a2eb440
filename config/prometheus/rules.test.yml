# Cases for `promtool test rules rules.test.yml`: each rule fires when it should, and not before or after.
rule_files:
  - rules.yml

tests:
  - interval: 1m
    input_series:
      - series: queuewatch_jammed{machine="press"}
        values: 0x4 1 1 stale _ 1x5 0x10
      - series: queuewatch_queue_products{machine="press"}
        values: 10x4 120 120 stale _ 120x5 15x10
      - series: queuewatch_jammed{machine="saw"}
        values: 0x25
      - series: queuewatch_queue_products{machine="saw"}
        values: 900x25
    alert_rule_test:
      - { eval_time: 4m, alertname: QueuewatchJam, exp_alerts: [] }
      - { eval_time: 16m, alertname: QueuewatchJam, exp_alerts: [] }
      - eval_time: 8m
        alertname: QueuewatchJam
        exp_alerts:
          - exp_labels: { severity: warning, machine: press }
            exp_annotations:
              summary: The queue at press has surged
              description: 120 products wait at press.

  - interval: 1m
    input_series:
      - series: queuewatch_flagged_batches{machine="press", progress="coming"}
        values: 0x2 2x7 0x5
      - series: queuewatch_flagged_batches{machine="press", progress="under way"}
        values: 1x16
    alert_rule_test:
      - { eval_time: 2m, alertname: QueuewatchFlaggedBatchesComing, exp_alerts: [] }
      - { eval_time: 12m, alertname: QueuewatchFlaggedBatchesComing, exp_alerts: [] }
      - eval_time: 6m
        alertname: QueuewatchFlaggedBatchesComing
        exp_alerts:
          - exp_labels: { severity: info, machine: press, progress: coming }
            exp_annotations:
              summary: Batches that may jam press are planned
              description: 'Flagged batches still to come at press: 2.'

  - interval: 1m
    input_series:
      - series: queuewatch_source_silent{source="mes"}
        values: 0x2 1x7 0x5
    alert_rule_test:
      - { eval_time: 2m, alertname: QueuewatchSourceQuiet, exp_alerts: [] }
      - { eval_time: 12m, alertname: QueuewatchSourceQuiet, exp_alerts: [] }
      - eval_time: 6m
        alertname: QueuewatchSourceQuiet
        exp_alerts:
          - exp_labels: { severity: warning, source: mes }
            exp_annotations:
              summary: No rows from mes
              description: The source mes has brought nothing new for too long, so surges go unnoticed.

  - interval: 1m
    input_series:
      - series: up{job="queuewatch", instance="mes:9731"}
        values: 1 0 0 1 0x10
    alert_rule_test:
      - { eval_time: 2m, alertname: QueuewatchDown, exp_alerts: [] }
      - { eval_time: 8m, alertname: QueuewatchDown, exp_alerts: [] }
      - eval_time: 10m
        alertname: QueuewatchDown
        exp_alerts:
          - exp_labels: { severity: critical, job: queuewatch, instance: "mes:9731" }
            exp_annotations:
              summary: queuewatch is down
              description: mes:9731 does not answer, so no queue is being watched.

  - interval: 1m
    input_series:
      - series: queuewatch_source_up{source="mes"}
        values: 1 0 0 1 0x15
    alert_rule_test:
      - { eval_time: 2m, alertname: QueuewatchSourceDown, exp_alerts: [] }
      - { eval_time: 13m, alertname: QueuewatchSourceDown, exp_alerts: [] }
      - eval_time: 15m
        alertname: QueuewatchSourceDown
        exp_alerts:
          - exp_labels: { severity: warning, source: mes }
            exp_annotations:
              summary: The source mes is down
              description: Polls of mes fail. The status page says why.

  - interval: 1m
    input_series:
      - series: queuewatch_rows_total{source="mes", outcome="rejected"}
        values: 0+5x90
      - series: queuewatch_rows_total{source="mes", outcome="accepted"}
        values: 0+20x90
      - series: queuewatch_rows_total{source="mqtt", outcome="rejected"}
        values: 0+1x90
      - series: queuewatch_rows_total{source="mqtt", outcome="accepted"}
        values: 0+100x90
    alert_rule_test:
      - { eval_time: 10m, alertname: QueuewatchRowsRejected, exp_alerts: [] }
      - eval_time: 80m
        alertname: QueuewatchRowsRejected
        exp_alerts:
          - exp_labels: { severity: warning, source: mes }
            exp_annotations:
              summary: Many rows from mes are rejected
              description: 300 rows from mes were set aside in the last hour.

  - interval: 1m
    input_series:
      - series: queuewatch_alerts_pending{hook="mail"}
        values: 0 1 0 3x20
    alert_rule_test:
      - { eval_time: 1m, alertname: QueuewatchAlertsNotDelivered, exp_alerts: [] }
      - { eval_time: 17m, alertname: QueuewatchAlertsNotDelivered, exp_alerts: [] }
      - eval_time: 19m
        alertname: QueuewatchAlertsNotDelivered
        exp_alerts:
          - exp_labels: { severity: warning, hook: mail }
            exp_annotations:
              summary: The hook mail is not delivering
              description: 'Alerts that wait for mail: 3.'

  - interval: 1m
    input_series:
      - series: queuewatch_hook_attempts_total{hook="mail", outcome="given_up"}
        values: 0x70 2x70
    alert_rule_test:
      - { eval_time: 70m, alertname: QueuewatchAlertsGivenUp, exp_alerts: [] }
      - { eval_time: 135m, alertname: QueuewatchAlertsGivenUp, exp_alerts: [] }
      - eval_time: 75m
        alertname: QueuewatchAlertsGivenUp
        exp_alerts:
          - exp_labels: { severity: warning, hook: mail, outcome: given_up }
            exp_annotations:
              summary: The hook mail has lost alerts
              description: 'Alerts that mail gave up in the last hour: 2.'

  - interval: 1m
    input_series:
      - series: queuewatch_job_stuck{task="watch"}
        values: 0 1x10
    alert_rule_test:
      - { eval_time: 5m, alertname: QueuewatchJobStuck, exp_alerts: [] }
      - eval_time: 7m
        alertname: QueuewatchJobStuck
        exp_alerts:
          - exp_labels: { severity: critical, task: watch }
            exp_annotations:
              summary: The job watch is stuck
              description: watch no longer gets on. Restart the service.

  - interval: 1m
    input_series:
      - series: queuewatch_mining_succeeded
        values: 1 0x400
    alert_rule_test:
      - { eval_time: 5h, alertname: QueuewatchMiningFails, exp_alerts: [] }
      - eval_time: 6h5m
        alertname: QueuewatchMiningFails
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Mining keeps failing
              description: Findings are no longer renewed. The status page says why.

  - interval: 1m
    input_series:
      - series: queuewatch_store_writable
        values: 1 1 0x5 1x5
    alert_rule_test:
      - { eval_time: 1m, alertname: QueuewatchStoreFull, exp_alerts: [] }
      - { eval_time: 9m, alertname: QueuewatchStoreFull, exp_alerts: [] }
      - eval_time: 4m
        alertname: QueuewatchStoreFull
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: queuewatch cannot store rows
              description: The disk of the data folder is full or failing, or the store is damaged.

  - interval: 1m
    input_series:
      - series: queuewatch_store_free_bytes
        values: 5000000000 500000000x20
    alert_rule_test:
      - { eval_time: 10m, alertname: QueuewatchDiskLow, exp_alerts: [] }
      - eval_time: 17m
        alertname: QueuewatchDiskLow
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: queuewatch's disk is nearly full
              description: 500MB are left. Make room, or shorten storage.retention.
