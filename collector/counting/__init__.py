"""The counting rules: each call counts once, and every total follows from the calls."""
