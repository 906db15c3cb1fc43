"""Builds `explain` and `sessions`: every dollar traced to its cause, from call timelines."""
