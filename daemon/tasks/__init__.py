"""What the daemon does beside collecting: budgets, cache misses and the status line's figures."""
