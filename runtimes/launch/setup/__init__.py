"""`setup` and `uninstall`: adding our hooks to a runtime's own settings, and removing them."""
