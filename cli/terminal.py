"""Describing the caller's terminal, so that another process can write for it."""

import os
import sys
import time
from collections import namedtuple

from agentteam.core.zone import local_zone

_DEFAULT_WIDTH = 80

# `zone` is None if it has no name, and then `utc_offset`, in seconds, is all that is known.
Terminal = namedtuple("Terminal", ["is_tty", "width", "colour", "encoding", "zone", "utc_offset"])


def this_terminal() -> Terminal:
    """Describe this process's stdout, following COLUMNS, NO_COLOR, FORCE_COLOR, TERM and TZ."""
    is_tty, variable = sys.stdout.isatty(), os.environ.get
    is_capable = (is_tty or bool(variable("FORCE_COLOR"))) and variable("TERM") != "dumb"
    colour = is_capable and not variable("NO_COLOR")
    offset = time.localtime().tm_gmtoff
    return Terminal(is_tty, _width(), colour, sys.stdout.encoding, local_zone(), offset)


def _width() -> int:
    if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
        return int(columns)
    for descriptor in (1, 0, 2):  # under `| less`, another of them is still the terminal
        if os.isatty(descriptor):
            return os.get_terminal_size(descriptor).columns or _DEFAULT_WIDTH
    return _DEFAULT_WIDTH
