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

      - alert: CostlyCacheMisses
        expr: sum by (agent) (agentteam_miss_cost_last_day_usd) > 20
        labels:
          severity: warning
        annotations:
          summary: 'Cache misses cost {{ $labels.agent }} ${{ $value | printf "%.0f" }} in 24 hours'

      - alert: BudgetNearlySpent
        expr: agentteam_budget_spent_usd >= 0.8 * agentteam_budget_usd < agentteam_budget_usd
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.budget }} has passed 80%, at ${{ $value | printf "%.2f" }}'

      - alert: BudgetSpent
        expr: agentteam_budget_spent_usd >= agentteam_budget_usd
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.budget }} is spent, at ${{ $value | printf "%.2f" }}'

      - alert: SubscriptionNearlyUsed
        expr: agentteam_subscription_used_ratio >= 0.9
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.runtime }} has used {{ $value | humanizePercentage }} of a limit"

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
