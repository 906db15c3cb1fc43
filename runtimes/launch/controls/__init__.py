"""What a launch starts from, as keyed hashes for `compare`: its workspace, and its tools."""
