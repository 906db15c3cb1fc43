"""All that a command imports to reach the daemon."""
