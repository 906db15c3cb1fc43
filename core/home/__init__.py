"""The state folder: its files, locks, key, tokens, the detail switch and the event spool."""

import sys

from agentteam.core.errors import ProductError

if sys.platform == "win32":  # before anything fails to import fcntl
    raise ProductError(
        "native Windows is not supported. Install and run this inside WSL 2, and name the Windows "
        "log folders, such as /mnt/c/Users/NAME/.claude, under `sources` in tsdb.yaml"
    )
