"""The vocabulary: events, usage, quality, fingerprints, limits and settings."""
