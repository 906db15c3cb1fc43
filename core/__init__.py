"""What every package shares. It imports none of the other packages."""
