"""Opening the product's SQLite files: private, versioned, and migrated step by step."""

import os
import sqlite3
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from agentteam.core.errors import ProductError
from agentteam.core.home.paths import open_private

# SQL statements with semicolons between them, or a function. Either runs in one transaction.
Migration = str | Callable[[sqlite3.Connection], None]
_OLDEST_SQLITE = (3, 30, 0)  # the first with FILTER on aggregates

# The `application_id` of a file that has had `secure_delete` on since it was made or rewritten.
_DELETES_SECURELY = 1
# The first byte of each kind of b-tree page, and the size of that page's header. No other page
# starts with one of these bytes in a file under 128 GiB: https://sqlite.org/fileformat2.html
_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}
_CELLS = struct.Struct(">3xHH")  # from that header: their number, and where their content starts


class Database(sqlite3.Connection):
    """A connection, with a descriptor of the same file for `scrub`.

    The descriptor lives as long as the connection, since closing it drops SQLite's file locks.
    """

    file: BinaryIO

    def close(self) -> None:
        super().close()
        self.file.close()


def connect(path: str, migrations: Sequence[Migration]) -> Database:
    """Open a database, and apply the migrations that it has not had yet.

    The format version is the number of migrations applied, so the list only ever grows.
    """
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ProductError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and 3.30 or later is needed. "
            "Install agentteam-token under a newer Python, such as one from `uv python install`."
        )
    file = os.fdopen(open_private(path, os.O_CREAT | os.O_RDWR), "r+b", buffering=0)
    # Callers share the connection between threads, under a lock of their own.
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False, factory=Database)
    db.file = file
    try:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise ProductError(
                f"{path} has format {version}, from a newer release; this one reads up to "
                f"{len(migrations)}. Upgrade agentteam-token. Nothing was changed."
            )
        db.executescript(
            "PRAGMA auto_vacuum = NONE;"  # `scrub` would take its pointer maps for b-tree pages
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -12000;"
            "PRAGMA journal_size_limit = 1048576; PRAGMA temp_store = MEMORY;"
            "PRAGMA secure_delete = ON;"
        )
        for number, migration in enumerate(migrations[version:], version + 1):
            with transaction(db):
                if isinstance(migration, str):
                    run_statements(db, migration)
                else:
                    migration(db)
                db.execute(f"PRAGMA user_version = {number}")
                if not version:
                    db.execute(f"PRAGMA application_id = {_DELETES_SECURELY}")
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


def scrub(db: Database, *, shrink: bool = False) -> None:
    """Leave no byte of a deleted row in the file or its write-ahead log.

    `shrink` rewrites the whole file, which gives its free space back. Otherwise few pages are
    written: `secure_delete` has zeroed the rows, and only stray copies of them remain.
    """
    if shrink or db.execute("PRAGMA application_id").fetchone()[0] != _DELETES_SECURELY:
        db.execute("VACUUM")
        db.execute(f"PRAGMA application_id = {_DELETES_SECURELY}")
    (is_busy, *_) = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if not is_busy:  # else another program is reading, and the next scrub makes up for this one
        db.execute("PRAGMA shrink_memory")  # a cached page would bring its copies back
        with transaction(db):
            _zero_unallocated(db.file.fileno(), db.execute("PRAGMA page_size").fetchone()[0])


def _zero_unallocated(file: int, page_size: int) -> None:
    """Zero the unused space between each b-tree page's cell pointers and its cells.

    When SQLite moves rows between pages it can leave copies there, which `secure_delete` misses.
    SQLite never reads this space, so an interrupted write does no harm.
    """
    chunk_size, zeros = 256 * page_size, bytes(page_size)
    # The first page holds only the schema.
    for offset in range(page_size, os.fstat(file).st_size, chunk_size):
        chunk = os.pread(file, chunk_size, offset)
        for page in range(0, len(chunk) - page_size + 1, page_size):
            if header_size := _HEADER_SIZES.get(chunk[page]):
                cells, end = _CELLS.unpack_from(chunk, page)
                start = header_size + 2 * cells
                if start < end <= page_size and not chunk.startswith(
                    blank := zeros[start:end], page + start
                ):
                    os.pwrite(file, blank, offset + page + start)
    os.fsync(file)
