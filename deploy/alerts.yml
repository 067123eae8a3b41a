# Example Prometheus alert rules for Hookline; docs/monitoring.md explains them.
# Every node reports the same gauges, hence max and min. They assume one installation for each job.
groups:
  - name: hookline
    rules:
      - alert: HooklineStoreDown
        expr: hookline_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its database."

      - alert: HooklinePublishFailing
        expr: sum by (job) (rate(hookline_publish_errors_total{reason="failed"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Publishing fails, from overload or a database fault.

      - alert: HooklineNobodySending
        expr: max by (job) (hookline_nodes{role="sending"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No node is sending, so deliveries are piling up.

      - alert: HooklineSecretsUnreadable
        expr: sum by (job) (increase(hookline_attempts_total{result="secret_unavailable"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Secrets cannot be decrypted. Restore the encryption key, or rotate them.

      - alert: HooklineDeliveriesLate
        expr: max by (job) (hookline_oldest_due_seconds) > 600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A delivery has been due for {{ $value | humanizeDuration }}."

      - alert: HooklineMostAttemptsFailing
        expr: |
          sum by (job) (rate(hookline_attempts_total{result!="success"}[15m]))
            / sum by (job) (rate(hookline_attempts_total[15m])) > 0.5
          and max by (job) (hookline_failing_subscriptions) >= 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most attempts fail, to several subscriptions. Check DNS, the proxy and the firewall.

      - alert: HooklineEventsRejected
        expr: max by (job) (hookline_rejected_events) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The catalogue refused {{ $value }} stored events."
