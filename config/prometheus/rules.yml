# Alert rules for queuewatch. After a change, run `promtool test rules rules.test.yml`.
groups:
  # For planners. Remove this group if the service has an Alertmanager hook, which says the same with more detail.
  # last_over_time keeps a restart of the service from resolving these and firing them again.
  - name: queuewatch-plant
    rules:
      # The service has already judged the surge, so there is little to wait for.
      - alert: QueuewatchJam
        expr: last_over_time(queuewatch_queue_products[10m]) and last_over_time(queuewatch_jammed[10m]) == 1
        for: 30s
        labels:
          severity: warning
        annotations:
          summary: The queue at {{ $labels.machine }} has surged
          description: '{{ $value | printf "%.0f" }} products wait at {{ $labels.machine }}.'

      # Raise the 0 if a flagged batch or two are nothing to act on.
      - alert: QueuewatchFlaggedBatchesComing
        expr: last_over_time(queuewatch_flagged_batches{progress="coming"}[10m]) > 0
        for: 1m
        labels:
          severity: info
        annotations:
          summary: Batches that may jam {{ $labels.machine }} are planned
          description: 'Flagged batches still to come at {{ $labels.machine }}: {{ $value }}.'

      # The service counts only working time, so nights and weekends do not fire this.
      - alert: QueuewatchSourceQuiet
        expr: last_over_time(queuewatch_source_silent[10m]) == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: No rows from {{ $labels.source }}
          description: The source {{ $labels.source }} has brought nothing new for too long, so surges go unnoticed.

  # For the admin: what the service cannot report by itself.
  - name: queuewatch-service
    rules:
      # Make it longer if upgrades take more time than this.
      - alert: QueuewatchDown
        expr: up{job="queuewatch"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: queuewatch is down
          description: '{{ $labels.instance }} does not answer, so no queue is being watched.'

      # Make it longer if the database is taken down for its backup.
      - alert: QueuewatchSourceDown
        expr: queuewatch_source_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The source {{ $labels.source }} is down
          description: Polls of {{ $labels.source }} fail. The status page says why.

      # A few bad rows are usual. Change the share or the number to suit your log.
      - alert: QueuewatchRowsRejected
        expr: |
          sum without (outcome) (increase(queuewatch_rows_total{outcome="rejected"}[1h]))
            > 10 + 0.05 * sum without (outcome) (increase(queuewatch_rows_total{outcome="accepted"}[1h]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Many rows from {{ $labels.source }} are rejected
          description: '{{ $value | printf "%.0f" }} rows from {{ $labels.source }} were set aside in the last hour.'

      # Retries are at most five minutes apart, so this is several in a row.
      - alert: QueuewatchAlertsNotDelivered
        expr: queuewatch_alerts_pending > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The hook {{ $labels.hook }} is not delivering
          description: 'Alerts that wait for {{ $labels.hook }}: {{ $value }}.'

      # A receiver answered 410, or stayed down for all of alerts.give_up_after.
      - alert: QueuewatchAlertsGivenUp
        expr: increase(queuewatch_hook_attempts_total{outcome="given_up"}[1h]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The hook {{ $labels.hook }} has lost alerts
          description: 'Alerts that {{ $labels.hook }} gave up in the last hour: {{ $value | printf "%.0f" }}.'

      # Under the shipped systemd unit the service restarts by itself before this fires.
      - alert: QueuewatchJobStuck
        expr: queuewatch_job_stuck == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The job {{ $labels.task }} is stuck
          description: '{{ $labels.task }} no longer gets on. Restart the service.'

      # The last model stays in use meanwhile, so there is no hurry.
      - alert: QueuewatchMiningFails
        expr: queuewatch_mining_succeeded == 0
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: Mining keeps failing
          description: Findings are no longer renewed. The status page says why.

      # Senders are told to try again, but surges go unnoticed meanwhile.
      - alert: QueuewatchStoreFull
        expr: queuewatch_store_writable == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: queuewatch cannot store rows
          description: The disk of the data folder is full or failing, or the store is damaged.

      # Raise the gigabyte if other programs fill the same disk quickly.
      - alert: QueuewatchDiskLow
        expr: queuewatch_store_free_bytes < 1e9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: queuewatch's disk is nearly full
          description: '{{ $value | humanize }}B are left. Make room, or shorten storage.retention.'
