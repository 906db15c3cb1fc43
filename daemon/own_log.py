"""The daemon's log, on stderr."""

import sys
import traceback
from contextlib import suppress

from agentteam.core.clock import iso, now
from agentteam.core.errors import ProductError


def log(message: str) -> None:
    with suppress(OSError):  # a full disk must not end the daemon
        print(iso(now()), message, file=sys.stderr, flush=True)


def log_failure(what: str, error: BaseException) -> None:
    """Log a failure. An unexpected error's message could quote a prompt, so it is left out."""
    if isinstance(error, ProductError):
        log(f"{what} failed: {error}")
    else:
        place = "".join(traceback.format_tb(error.__traceback__))
        log(f"{what} failed with {type(error).__name__}\n{place}")
