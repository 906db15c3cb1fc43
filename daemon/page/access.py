"""Who may use the page. A link's ticket is traded, once, for a key that dies with the daemon.

The key travels in a header and never in a cookie, which every port of 127.0.0.1 would receive.
"""

import hashlib
import secrets
import time
from collections.abc import Callable
from typing import TypeVar

from agentteam.daemon.operations import Caller

LINK_SECONDS = 3600
_MOST_KEPT = 1000
T = TypeVar("T")


class Access:
    """The links that have been issued, and the pages that have been let in."""

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self._now = now
        self._tickets: dict[bytes, tuple[Caller, float]] = {}
        self._keys: dict[bytes, Caller] = {}

    def issue_ticket(self, caller: Caller) -> str:
        """Return a ticket for a link, which works once."""
        return _issue(self._tickets, (caller, self._now() + LINK_SECONDS))

    def redeem(self, ticket: str) -> str | None:
        """Spend a ticket, and return a key with the rights of whoever asked for the link."""
        caller, expiry = self._tickets.pop(_digest(ticket), (None, 0))
        return _issue(self._keys, caller) if caller and self._now() < expiry else None

    def caller(self, key: str) -> Caller | None:
        """Return whose rights a key has, or None if it was not issued here."""
        return self._keys.get(_digest(key))


def _issue(kept: dict[bytes, T], value: T) -> str:
    if len(kept) >= _MOST_KEPT:
        del kept[next(iter(kept))]
    secret = secrets.token_hex(24)
    kept[_digest(secret)] = value
    return secret


def _digest(secret: str) -> bytes:
    """Hash a secret before it is looked up, so that the time taken reveals nothing."""
    return hashlib.sha256(secret.encode()).digest()
