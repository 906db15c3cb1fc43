"""Writing the reports that tsdb.yaml schedules."""
