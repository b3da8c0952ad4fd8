# Scrape the replicas of one store as one job, whose name begins with "dayahead".
groups:
  - name: dayahead
    rules:
      - alert: DayaheadDown
        expr: up{job=~"dayahead.*"} == 0 or absent(up{job=~"dayahead.*"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Dayahead cannot be scraped. See its log, and the scrape's token. Jobs run as before.

      - alert: DayaheadNoLeader
        expr: sum by (job) (dayahead_leader) == 0 or max by (job) (up{job=~"dayahead.*"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica plans or steers. Check the database. The dead-man switch takes back what is in force.

      - alert: DayaheadSeveralLeaders
        expr: sum by (job) (dayahead_leader) > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Several replicas lead, so they do not share a store. Stop all but one, or scrape each store as a job of its own.

      - alert: DayaheadCycleFailed
        expr: max by (job) (dayahead_cycle_failed) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The last cycle failed. The pages and the log say why, and dayahead doctor checks the clusters and the store.

      - alert: DayaheadStoreFailed
        expr: max by (job) (dayahead_store_failed) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The store is full, lost or out of reach, so nothing is steered. The log says which.

      - alert: DayaheadPlanStale
        expr: dayahead_plan_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A new plan is overdue. A cluster or the store may hang; see the log.

      # One cycle without a cluster is common, as when its controller restarts.
      - alert: DayaheadClusterLeftOut
        expr: max by (job) (dayahead_plan_errors) > 0
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: Plans leave a cluster out, or have another fault. Its token may have expired; run dayahead doctor.

      - alert: DayaheadWebhookFailing
        expr: increase(dayahead_webhook_posts_total{outcome="failed"}[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Notices do not reach the webhook. The log says why.

      - alert: DayaheadDidHarm
        expr: max by (job, kind) (increase(dayahead_harms_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A preemption or idle reserved nodes followed an action of Dayahead. The journal names the jobs.

      - alert: DayaheadHalted
        expr: max by (job) (dayahead_halted) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Steering is halted after an undo or a restore. dayahead undo --resume ends that.

      - alert: DayaheadDeadlinesAtRisk
        expr: max by (job) (dayahead_jobs{state="late"}) > 0
        for: 45m
        labels: {severity: info}
        annotations:
          summary: Jobs are planned to end after their deadlines. dayahead why JOB says what would help.
