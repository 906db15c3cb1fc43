"""Taking in launch events."""
