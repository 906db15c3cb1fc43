"""tsdb.yaml: its models and its loader."""
