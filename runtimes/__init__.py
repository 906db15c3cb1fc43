"""Everything that is known about each runtime, one folder apiece."""
