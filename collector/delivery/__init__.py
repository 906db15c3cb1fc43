"""Keeping a TSDB equal to the state."""
