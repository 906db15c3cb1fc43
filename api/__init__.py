"""The Python API for orchestrators and notebooks."""
