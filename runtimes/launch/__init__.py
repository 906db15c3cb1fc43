"""What the runtimes' launchers share. It imports nothing slow, and only writes to the spool."""
