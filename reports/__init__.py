"""Aggregates, quality flags, prices, portable artifacts, comparison and rendering."""
