groups:
  - name: agentteam
    rules:
      # A gauge, since increase() misses what a counter is born with, and counts old logs as new.
      - alert: AgentOverDailyCost
        expr: sum by (agent) (agentteam_cost_last_day_usd) > 100
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.agent }} cost ${{ $value | printf "%.0f" }} in 24 hours'

      - alert: TokenCollectorStalled
        expr: agentteam_collector_lag_seconds > 300 or up{job="agentteam"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The collector on {{ $labels.instance }} is not reading logs"

      - alert: TokenDeliveryFailing
        expr: agentteam_tsdb_up == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The collector on {{ $labels.instance }} cannot write to its TSDB"
