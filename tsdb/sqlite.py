"""Opening a SQLite file of ours: private, versioned, and migrated step by step."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from agentteam.core.errors import ProductError
from agentteam.core.home.paths import open_private


def connect(path: str, migrations: Sequence[str]) -> sqlite3.Connection:
    """The format version is the number of migrations applied, so the list only ever grows."""
    os.close(open_private(path, os.O_CREAT | os.O_RDONLY))
    # Callers share the connection between threads, under a lock of their own.
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise ProductError(
                f"{path} has format {version}, from a newer release; this one reads up to "
                f"{len(migrations)}. Upgrade agentteam-token. Nothing was changed."
            )
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -32000;"
            "PRAGMA journal_size_limit = 1048576; PRAGMA temp_store = MEMORY;"
        )
        for number, script in enumerate(migrations[version:], version + 1):
            db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def scrub(db: sqlite3.Connection) -> None:
    """Deleted rows stay in the file's bytes until it is rewritten."""
    db.execute("VACUUM")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
