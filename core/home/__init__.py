"""The state folder: its paths, the key, the detail switch and the event spool."""
