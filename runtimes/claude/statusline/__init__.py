"""The line in Claude Code's status bar. It runs at every redraw, so it loads nothing slow."""
