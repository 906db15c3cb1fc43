"""A damaged database is set aside, never deleted, and rebuilt from whatever else there is."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import zstandard

from agentteam.collector.state import database
from agentteam.core.clock import iso
from agentteam.tsdb import embedded
from agentteam.tsdb.point_table import ChecksumError, PointTable

DAMAGED = ".damaged-"
_REBUILT = {
    database.FILE_NAME: (
        "The totals in the TSDB are intact, and sessions are read again from the logs that are "
        "still there. Runs could not be rebuilt."
    ),
    embedded.FILE_NAME: "Its totals and Runs were rebuilt from the collector's state.",
}
_BOTH = "Only the usage whose logs are still there could be rebuilt, without its Runs."


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    unreadable_row = isinstance(error, zstandard.ZstdError | msgspec.DecodeError | ChecksumError)
    # SQLite reads a row whose bytes were zeroed as NULLs, and finds nothing wrong with it.
    zeroed_row = isinstance(error, TypeError) and str(error).endswith("required, not 'NoneType'")
    # Its complaint about a schema quotes the damaged bytes, which Python then fails to decode.
    schema = isinstance(error, UnicodeDecodeError) and b"database schema" in error.object
    found = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return found or unreadable_row or zeroed_row or schema


def set_aside_damaged(folder: str, now: int) -> list[str]:
    """Returns what to tell the user."""
    # Damage that neither check finds is in one of the state's other rows.
    damaged = [name for name in _REBUILT if not _is_sound(Path(folder, name))] or [
        database.FILE_NAME
    ]
    notices = []
    for name in damaged:
        path = os.path.join(folder, name)
        aside = f"{path}{DAMAGED}{iso(now).replace(':', '')}"
        for suffix in ("-wal", "-shm", ""):
            if os.path.exists(path + suffix):
                os.rename(path + suffix, aside + suffix)
        rebuilt = _REBUILT[name] if len(damaged) == 1 else _BOTH
        notices.append(f"{name} was damaged, and is set aside as {aside}. {rebuilt}")
    return notices


def _is_sound(path: Path) -> bool:
    if not path.exists():
        return True
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            whole = db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
            return whole and all(point.sample for point in PointTable(db).select(""))
    except (sqlite3.DatabaseError, KeyError, TypeError, ValueError):
        return False
