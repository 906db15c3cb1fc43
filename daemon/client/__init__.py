"""All that a command imports to reach the daemon. Nothing here may import a slow module."""
