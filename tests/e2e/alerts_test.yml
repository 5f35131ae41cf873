# For `promtool test rules`. Node a has each trouble, and b its harmless neighbour.
rule_files: [../../node/packaging/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="raa", instance="a"}', values: 0x130}
      - {series: 'up{job="raa", instance="b"}', values: 0 1x129}
      - {series: 'up{job="web", instance="b"}', values: 0x130}
      - {series: 'raa_ready{job="raa", instance="a"}', values: 0x130}
      - {series: 'raa_draining{job="raa", instance="a"}', values: 0x130}
      - {series: 'raa_ready{job="raa", instance="b"}', values: 0x130}
      - {series: 'raa_draining{job="raa", instance="b"}', values: 1x130}
      - {series: 'raa_members{job="raa", instance="a"}', values: 3x130}
      - {series: 'raa_members_up{job="raa", instance="a"}', values: 2x130}
      - {series: 'raa_members{job="raa", instance="b"}', values: 3x130}
      - {series: 'raa_members_up{job="raa", instance="b"}', values: 2 2 3x128}
      - {series: 'raa_disk_fault{job="raa", instance="a"}', values: 1x130}
      - {series: 'raa_disk_fault{job="raa", instance="b"}', values: 0x130}
      - {series: 'raa_history_fault{job="raa", instance="a"}', values: 1x130}
      - {series: 'raa_history_fault{job="raa", instance="b"}', values: 0x130}
      - {series: 'raa_clients_differ{job="raa", instance="a"}', values: 1x130}
      - {series: 'raa_clients_differ{job="raa", instance="b"}', values: 0x5 1x5 0x118}
      - {series: 'raa_clients_stale{job="raa", instance="a"}', values: 1x130}
      - {series: 'raa_clients_stale{job="raa", instance="b"}', values: 0x5 1x5 0x118}
      - {series: 'raa_lost_leases_total{job="raa", instance="a"}', values: 0 0 1x128}
      - {series: 'raa_lost_leases_total{job="raa", instance="b"}', values: 4 4 0x128}
      - {series: 'raa_lock_oldest_wait_seconds{job="raa", instance="a", lock="x"}', values: 3540+60x130}
      - {series: 'raa_lock_oldest_hold_seconds{job="raa", instance="a", lock="x"}', values: 21540+60x130}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 0m
        exp_samples: []
      - expr: count by (alertname, instance, severity) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="RaaNodeDown", instance="a", severity="warning"}', value: 1}
          - {labels: '{alertname="RaaCannotGrant", instance="a", severity="critical"}', value: 1}
          - {labels: '{alertname="RaaMemberDown", instance="a", severity="warning"}', value: 1}
          - {labels: '{alertname="RaaDiskFault", instance="a", severity="critical"}', value: 1}
          - {labels: '{alertname="RaaHistoryFault", instance="a", severity="warning"}', value: 1}
          - {labels: '{alertname="RaaClientListsDiffer", instance="a", severity="warning"}', value: 1}
          - {labels: '{alertname="RaaClientListStale", instance="a", severity="warning"}', value: 1}
          - {labels: '{alertname="RaaLeaseLost", instance="a", severity="warning"}', value: 1}
          - {labels: '{alertname="RaaLongWait", instance="a", severity="warning"}', value: 1}
          - {labels: '{alertname="RaaLongHold", instance="a", severity="warning"}', value: 1}
    alert_rule_test:
      - {alertname: RaaLeaseLost, eval_time: 20m, exp_alerts: []}
      - alertname: RaaLeftDrained
        eval_time: 2h
        exp_alerts:
          - exp_labels: {job: raa, instance: b, severity: warning}
            exp_annotations: {summary: "b is still drained; run `raa drain --undo` there"}
      - alertname: RaaLongWait
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: raa, instance: a, lock: x, severity: warning}
            exp_annotations: {summary: "x has been awaited on a for over an hour; see `raa status`"}
  # Three jobs are due at 10m, by the word of two nodes. Only the last succeeds again.
  - interval: 1m
    input_series:
      - {series: 'raa_job_due_timestamp_seconds{job="raa", instance="a", name="often"}', values: 600x90}
      - {series: 'raa_job_period_seconds{job="raa", instance="a", name="often"}', values: 900x90}
      - {series: 'raa_job_due_timestamp_seconds{job="raa", instance="a", name="daily"}', values: 600x90}
      - {series: 'raa_job_period_seconds{job="raa", instance="a", name="daily"}', values: 86400x90}
      - {series: 'raa_job_due_timestamp_seconds{job="raa", instance="a", name="fine"}', values: 600x90}
      - {series: 'raa_job_due_timestamp_seconds{job="raa", instance="b", name="fine"}', values: 87000x90}
      - {series: 'raa_job_period_seconds{job="raa", instance="b", name="fine"}', values: 86400x90}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 13m, exp_samples: []}
      - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples: [{labels: '{alertname="RaaJobOverdue", name="often"}', value: 1}]
      - expr: count by (name) (ALERTS{alertstate="firing"})
        eval_time: 75m
        exp_samples: [{labels: '{name="often"}', value: 1}, {labels: '{name="daily"}', value: 1}]
