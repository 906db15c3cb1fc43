"""Builds the `analyze` report."""
