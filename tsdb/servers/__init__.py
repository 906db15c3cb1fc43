"""The back ends that are reached over HTTP."""
