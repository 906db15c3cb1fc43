"""The one process that owns the state, and the client that reaches it."""
