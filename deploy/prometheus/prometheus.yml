# Run it on the same machine as the daemon, which listens on loopback only.
global:
  scrape_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: agentteam
    authorization:
      # A copy of, or a link to, the file that `agentteam token doctor` names.
      credentials_file: metrics.token
    static_configs:
      - targets: ["127.0.0.1:9478"] # `port: 9478` in tsdb.yaml
        labels:
          instance: this-machine # one name for each machine of a team

# For the health dashboard. Leave it out if there is no VictoriaMetrics.
remote_write:
  - url: http://127.0.0.1:8428/api/v1/write
