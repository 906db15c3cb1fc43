"""Correcting what was counted earlier: after an upgrade, or when a folder is forgotten."""
