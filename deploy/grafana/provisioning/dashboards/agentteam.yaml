apiVersion: 1

providers:
  - name: agentteam
    folder: agentteam
    type: file
    options:
      path: /etc/grafana/dashboards
