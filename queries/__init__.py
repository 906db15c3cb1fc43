"""Bounded reads of the TSDB."""
