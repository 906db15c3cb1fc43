"""Recovers from a damaged database: the file is set aside, never deleted, and then rebuilt.

An error only raises the suspicion of damage. A file is set aside only if a check of its own fails,
since a bug in this program must not cost the user their Runs.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import zstandard

from agentteam.collector.state.integrity import check_rows
from agentteam.core.clock import iso
from agentteam.core.errors import ProductError
from agentteam.core.home.layout import DAMAGED, EMBEDDED_TSDB, STATE_DATABASE
from agentteam.tsdb.point_table import ChecksumError, PointTable

_REBUILT = {
    STATE_DATABASE: (
        "The totals in the TSDB are intact, and sessions are read again from the logs that are "
        "still there. Runs could not be rebuilt."
    ),
    EMBEDDED_TSDB: "Its totals and Runs were rebuilt from the collector's state.",
}
_BOTH = "Only the usage whose logs are still there could be rebuilt, without its Runs."


def is_damage(error: BaseException) -> bool:
    """Whether damage to a file could have caused this error."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    unreadable_row = isinstance(error, zstandard.ZstdError | msgspec.DecodeError | ChecksumError)
    # SQLite reads a row whose bytes were zeroed as NULLs, and finds nothing wrong with it.
    zeroed_row = isinstance(error, TypeError) and str(error).endswith("required, not 'NoneType'")
    # Its complaint about a schema quotes the damaged bytes, which Python then fails to decode.
    schema = isinstance(error, UnicodeDecodeError) and b"database schema" in error.object
    found = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return found or unreadable_row or zeroed_row or schema


def set_aside_damaged(folder: str, now: int) -> list[str]:
    """Rename each database that fails its checks, and return what to tell the user.

    Raises ProductError if both pass: then the error that led here was not damage.
    """
    if not (damaged := [name for name in _REBUILT if not _is_sound(Path(folder, name))]):
        raise ProductError(
            f"the state in {folder} passes its checks but could not be read, which is probably a "
            "bug in agentteam-token. Nothing was changed. Please report it, or try another release."
        )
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
            if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return False
            PointTable(db).check()
            if path.name == STATE_DATABASE:
                check_rows(db)
    except (sqlite3.DatabaseError, zstandard.ZstdError, msgspec.DecodeError, TypeError, ValueError):
        return False
    return True
