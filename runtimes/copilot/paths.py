"""Where Copilot CLI keeps a session's files, within its home."""

import os

DATABASE = "session-store.db"
SESSIONS = "session-state"
EVENTS = "events.jsonl"


def session_id_of(log: str) -> str:
    return os.path.basename(_session_path(log))


def database_beside(log: str) -> str:
    """Return the database of the home that holds a session's log."""
    return os.path.join(os.path.dirname(os.path.dirname(_session_path(log))), DATABASE)


def log_beside(database: str, session_id: str) -> str:
    """Return a session's log in the home that holds a database."""
    return os.path.join(os.path.dirname(database), SESSIONS, os.path.basename(session_id), EVENTS)


def _session_path(log: str) -> str:
    return log.removesuffix(f"/{EVENTS}").removesuffix(".jsonl")
