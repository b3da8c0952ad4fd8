# promtool test rules alerts_test.yaml. Each test lists all that fires, so it also shows what does not.
rule_files: [alerts.yaml]
tests:
  - name: a failover, one missed scrape and one cycle without a cluster raise nothing
    interval: 1m
    input_series:
      - {series: 'up{job="dayahead", instance="a"}', values: 1x10 0x2 1x60}
      - {series: 'up{job="dayahead", instance="b"}', values: 1x74}
      - {series: 'dayahead_leader{job="dayahead", instance="a"}', values: 1x10 0x63}
      - {series: 'dayahead_leader{job="dayahead", instance="b"}', values: 0x11 1x62}
      - {series: 'dayahead_cycle_failed{job="dayahead", instance="b"}', values: 0x74}
      - {series: 'dayahead_plan_stale{job="dayahead", instance="b"}', values: 0x74}
      - {series: 'dayahead_halted{job="dayahead", instance="b"}', values: 1x30 0x43}
      - {series: 'dayahead_plan_errors{job="dayahead", instance="b"}', values: 1x30 0x43}
      - {series: 'dayahead_jobs{job="dayahead", instance="b", state="late"}', values: 0x74}
      - {series: 'dayahead_jobs{job="dayahead", instance="b", state="waiting"}', values: 9x74}
      - {series: 'dayahead_webhook_posts_total{job="dayahead", instance="b", outcome="failed"}', values: 1 2x73}
      - {series: 'dayahead_webhook_posts_total{job="dayahead", instance="b", outcome="delivered"}', values: 0+1x74}
      - {series: 'dayahead_harms_total{job="dayahead", instance="b", kind="preemption"}', values: 0x74}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[70m])', eval_time: 70m, exp_samples: []}

  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: &firing 'count by (alertname, job) (ALERTS{alertstate="firing"})'
        eval_time: 6m
        exp_samples: [{labels: '{alertname="DayaheadDown"}', value: 1}]

  - name: the only replica is down
    interval: 1m
    input_series:
      - {series: 'up{job="dayahead", instance="a"}', values: 0x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="DayaheadNoLeader", job="dayahead"}', value: 1}]

  - name: each store has its own leader
    interval: 1m
    input_series:
      - {series: 'up{job="dayahead-east", instance="a"}', values: 0x9}
      - {series: 'up{job="dayahead-east", instance="b"}', values: 1x9}
      - {series: 'dayahead_leader{job="dayahead-east", instance="b"}', values: 0x9}
      - {series: 'dayahead_leader{job="dayahead-west", instance="c"}', values: 1x9}
      - {series: 'dayahead_leader{job="dayahead-west", instance="d"}', values: 1x9}
      - {series: 'dayahead_leader{job="dayahead-north", instance="e"}', values: 1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="DayaheadDown", job="dayahead-east"}', value: 1}
          - {labels: '{alertname="DayaheadNoLeader", job="dayahead-east"}', value: 1}
          - {labels: '{alertname="DayaheadSeveralLeaders", job="dayahead-west"}', value: 1}

  - name: faults that last are told once, whichever replicas show them
    interval: 1m
    input_series:
      - {series: 'up{job="dayahead", instance="a"}', values: 1x70}
      - {series: 'dayahead_cycle_failed{job="dayahead", instance="a"}', values: 1x70}
      - {series: 'dayahead_cycle_failed{job="dayahead", instance="b"}', values: 1x70}
      - {series: 'dayahead_plan_stale{job="dayahead", instance="a"}', values: 1x70}
      - {series: 'dayahead_store_failed{job="dayahead", instance="a"}', values: 1x70}
      - {series: 'dayahead_plan_errors{job="dayahead", instance="a"}', values: 2x70}
      - {series: 'dayahead_halted{job="dayahead", instance="a"}', values: 1x70}
      - {series: 'dayahead_jobs{job="dayahead", instance="a", state="late"}', values: 3x70}
      - {series: 'dayahead_webhook_posts_total{job="dayahead", instance="a", outcome="failed"}', values: 0+0.2x70}
      - {series: 'dayahead_harms_total{job="dayahead", instance="a", kind="preemption"}', values: 0x30 1x39}
    promql_expr_test:
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="DayaheadCycleFailed", job="dayahead"}', value: 1}
          - {labels: '{alertname="DayaheadPlanStale", job="dayahead"}', value: 1}
          - {labels: '{alertname="DayaheadStoreFailed", job="dayahead"}', value: 1}
          - {labels: '{alertname="DayaheadClusterLeftOut", job="dayahead"}', value: 1}
          - {labels: '{alertname="DayaheadWebhookFailing", job="dayahead"}', value: 1}
          - {labels: '{alertname="DayaheadDidHarm", job="dayahead"}', value: 1}
          - {labels: '{alertname="DayaheadHalted", job="dayahead"}', value: 1}
          - {labels: '{alertname="DayaheadDeadlinesAtRisk", job="dayahead"}', value: 1}
