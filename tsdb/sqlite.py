"""Opening the product's SQLite files: private, versioned, and migrated step by step."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from agentteam.core.errors import ProductError
from agentteam.core.home.paths import open_private

# SQL statements with semicolons between them, or a function. Either runs in one transaction.
Migration = str | Callable[[sqlite3.Connection], None]
_OLDEST_SQLITE = (3, 30, 0)  # the first with FILTER on aggregates


def connect(path: str, migrations: Sequence[Migration]) -> sqlite3.Connection:
    """Open a database, and apply the migrations that it has not had yet.

    The format version is the number of migrations applied, so the list only ever grows.
    """
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ProductError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and 3.30 or later is needed. "
            "Install agentteam-token under a newer Python, such as one from `uv python install`."
        )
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
        for number, migration in enumerate(migrations[version:], version + 1):
            with transaction(db):
                if isinstance(migration, str):
                    run_statements(db, migration)
                else:
                    migration(db)
                db.execute(f"PRAGMA user_version = {number}")
    except BaseException:
        db.close()
        raise
    return db


def run_statements(db: sqlite3.Connection, statements: str) -> None:
    """Run SQL statements in the open transaction, which `executescript` would commit first."""
    for statement in statements.split(";"):
        db.execute(statement)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Commit on success, and roll back on an error."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def scrub(db: sqlite3.Connection) -> None:
    """Rewrite the file, since deleted rows stay in its bytes until then."""
    db.execute("VACUUM")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
