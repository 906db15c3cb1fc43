apiVersion: 1

# Without nocache, VictoriaMetrics hides the last 30 seconds and shifts the steps of long ranges.
datasources:
  - name: agentteam totals
    uid: agentteam-totals
    type: prometheus
    access: proxy
    url: http://totals:8428
    isDefault: true
    jsonData:
      customQueryParameters: nocache=1
      timeInterval: 30s
  - name: agentteam Runs
    uid: agentteam-runs
    type: prometheus
    access: proxy
    url: http://runs:8428 # without `runUrl`, the same address as above
    jsonData:
      customQueryParameters: nocache=1
