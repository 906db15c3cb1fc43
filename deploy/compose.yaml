# Two VictoriaMetrics instances and Grafana, reachable from this machine only. In tsdb.yaml:
#
#   backend: victoriametrics
#   url: http://127.0.0.1:8428
#   runUrl: http://127.0.0.1:8429
name: agentteam

services:
  totals:
    image: &victoriametrics victoriametrics/victoria-metrics:${VICTORIAMETRICS_VERSION:-v1.79.5}
    command:
      - -storageDataPath=/storage
      - -retentionPeriod=100y
      - -dedup.minScrapeInterval=1m # keeps only a point's highest revision
    ports: ["127.0.0.1:8428:8428"]
    volumes: ["totals:/storage"]
    restart: unless-stopped

  runs:
    image: *victoriametrics
    command:
      - -storageDataPath=/storage
      - -retentionPeriod=7d
      - -dedup.minScrapeInterval=1m
    ports: ["127.0.0.1:8429:8428"]
    volumes: ["runs:/storage"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:${GRAFANA_VERSION:-12.4.0}
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the admin user}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/usage.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: [totals, runs]
    restart: unless-stopped

volumes:
  totals:
  runs:
  grafana:
