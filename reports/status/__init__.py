"""The `status` report: active sessions, subscription limits, today's spend and budgets."""
