"""What the runtimes' log readers share."""
