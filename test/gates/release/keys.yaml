advice_lasts: 90m
ageing: 90m
blocks:
- duration: 90m
  gpus: 2
  kills: true
  nodes:
  - text
  pool: text
  reason: text
  schedule: text
calls_per_cycle: 2
cloud:
  any-name:
    lead_time: 90m
    per_gpu_hour: 0.5
    spot: true
clusters:
- actions:
    advisor:
    - text
    autonomous:
    - text
  kueue:
    context: text
    gpu_resources:
    - text
    kubeconfig: text
    namespace: text
    offers:
      any-name:
        gpus_per_node: 2
        nodes: 2
    rack_label: text
    rent_cohort: text
    timeout: 90m
    workers:
      any-name:
        context: text
        kubeconfig: text
  mode: text
  name: text
  prometheus:
    ca_file: text
    idle_after: 90m
    node_label: text
    selector: text
    timeout: 90m
    token_env: text
    token_file: text
    url: text
  slurm:
    bin_dir: text
    ca_file: text
    cluster: text
    conf: text
    nice: true
    switch_options:
    - text
    timeout: 90m
    token_env: text
    token_file: text
    topology_file: text
    url: text
    user: text
copy:
  attempts: 2
  backoff: 90m
  closed_for: 90m
  command:
  - text
  parallel: 2
  remember: 90m
  timeout: 90m
datasets:
  any-name:
    arriving:
      any-name: "2026-03-03T18:00:00Z"
    gb: 0.5
    sites:
    - text
dead_man_delay: 90m
default_class: text
gpu_types:
  any-name:
    memory_gb: 0.5
    speed: 0.5
history: 90m
idle_share: 0.5
iterations: 2
keep_cycles: 2
keep_journal: 90m
limits:
  paused_gpus_per_hour: 2
  protection: 90m
  rent_per_day: 0.5
listen: text
mode: text
most_advice: 2
most_refusals: 2
patience: 90m
pause_threshold: 0.5
pause_threshold_per_gpu: 0.5
policy:
  churn:
    cost: 0.5
    tolerance: 90m
    within: 90m
  classes:
    any-name:
      late: 0.5
      late_per_hour: 0.5
      may_rent: true
      value: 0.5
      waiting: 0.5
  horizon: 90m
  margin_risk: 0.5
  pause:
    checkpoint: 90m
    cost: 0.5
    cost_per_gpu: 0.5
    restart: 90m
    window: 90m
  rent_for: text
  slot: 90m
read_timeout: 90m
rules:
- accounts:
  - text
  class: text
  clusters:
  - text
  may_classes:
  - text
  may_deadline: true
  may_move: true
  may_rent: true
  qos:
  - text
  queues:
  - text
  tags:
    any-name: text
  users:
  - text
schedule: text
seed: 2
sharing:
  book_gangs: true
  budgets:
  - name: text
    parent: text
    weight: 0.5
  carry_over: 0.5
  fast_lane: true
  from_cluster: true
  headroom_share: 0.5
  longest_min_runtime: 90m
  pack: true
  short_limit: 90m
  whole_node_value: 0.5
  window: 90m
sites:
  any-name:
    cost_per_gb: 0.5
    gb_per_hour: 0.5
solve_time: 90m
store: text
store_env: text
store_file: text
threads: 2
tick: 90m
web:
  cert_file: text
  hosts:
  - text
  key_file: text
  proxy:
    from:
    - text
    groups_header: text
    operators:
    - text
    own_teams: true
    user_header: text
  tokens:
  - env: text
    file: text
    name: text
    role: text
    teams:
    - text
  webhook: text
  webhook_env: text
  webhook_file: text
