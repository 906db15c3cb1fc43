"""The TSDB port, the series schema, and one module per back end."""
