"""Turns runtime logs and launch events into TSDB points."""
