"""What every package shares. It imports nothing else of ours."""
