# Prometheus alert rules for nodes that run with --metrics, and are scraped as the job "raa".
groups:
  - name: raa
    rules:
      - alert: RaaNodeDown
        expr: up{job="raa"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer; see `systemctl status raa` there"

      - alert: RaaCannotGrant
        expr: raa_ready{job="raa"} == 0 and raa_draining{job="raa"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot grant locks; `raa status` there says why"

      - alert: RaaLeftDrained
        expr: raa_draining{job="raa"} == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is still drained; run `raa drain --undo` there"

      - alert: RaaMemberDown
        expr: raa_members_up{job="raa"} < raa_members{job="raa"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} misses a member; `raa status` there names it"

      - alert: RaaDiskFault
        expr: raa_disk_fault{job="raa"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its state; `raa status` gives the cause"

      - alert: RaaHistoryFault
        expr: raa_history_fault{job="raa"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its history; `raa history` gives the cause"

      - alert: RaaClientListsDiffer
        expr: raa_clients_differ{job="raa"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} sees different lists of clients, so a revoked key may work; see `raa status`"

      - alert: RaaClientListStale
        expr: raa_clients_stale{job="raa"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its list of clients, and keeps an old one; its log says why"

      - alert: RaaLeaseLost
        expr: increase(raa_lost_leases_total{job="raa"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lost its lease; `raa history --since 1h` shows the jobs that ended"

      # It allows a quarter of the period, or an hour at most. Leave out a job that skips periods, with name!="NAME".
      - alert: RaaJobOverdue
        expr: >
          time() - max by (name) (raa_job_due_timestamp_seconds{job="raa"})
          > clamp_max(max by (name) (raa_job_period_seconds{job="raa"}) / 4, 3600)
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "the job {{ $labels.name }} has not succeeded for more than its period; see `raa jobs`"

      # Fit these two to your jobs. Leave out the lock of an active and its standbys, with lock!="NAME".
      - alert: RaaLongWait
        expr: raa_lock_oldest_wait_seconds{job="raa"} > 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.lock }} has been awaited on {{ $labels.instance }} for over an hour; see `raa status`"

      - alert: RaaLongHold
        expr: raa_lock_oldest_hold_seconds{job="raa"} > 6 * 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.lock }} has been held on {{ $labels.instance }} for over 6 hours; see `raa status`"
