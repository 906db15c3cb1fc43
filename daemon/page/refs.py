"""Opaque names for sessions, for the page's URL. Being keyed hashes, they outlast a daemon."""

from collections.abc import Iterable

from agentteam.core.errors import InputError
from agentteam.core.home.keys import Key


def ref_of(session_id: str, key: Key) -> str:
    return "s-" + key.digest(f"page session {session_id}")[:16]


def session_named(ref: str, ids: Iterable[str], key: Key) -> str:
    """Return the one of `ids` that has this ref."""
    for session_id in ids:
        if ref_of(session_id, key) == ref:
            return session_id
    raise InputError("No log on this machine holds this session. It may have been deleted.")
