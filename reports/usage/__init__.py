"""Builds the `usage` report."""
