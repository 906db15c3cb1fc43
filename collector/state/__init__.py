"""The collector's SQLite state."""
