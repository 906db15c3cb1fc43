groups:
  - name: agentteam
    rules:
      - alert: AgentOverTokenBudget
        expr: >
          sum by (agent) (increase(agentteam_input_tokens_total[24h]))
          + sum by (agent) (increase(agentteam_output_tokens_total[24h])) > 200e6
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} used over 200 million tokens in 24 hours"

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
