"""Reading a runtime's SQLite store, without writing to its files or holding up its writer."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from operator import methodcaller
from typing import TypeVar
from urllib.parse import quote

from agentteam.core import limits

from .walk import Signature

_ATTEMPTS = 3
Result = TypeVar("Result")


def signature_of(path: str) -> Signature:
    """Return a signature that changes when the database or its write-ahead log does."""
    found = []
    for name in (path, os.path.realpath(path) + "-wal"):
        with suppress(OSError):
            found.append(os.stat(name))
    if not found:
        return 0, 0, 0
    return found[0].st_ino, sum(s.st_size for s in found), max(s.st_mtime_ns for s in found)


def read_database(path: str, read: Callable[[sqlite3.Connection], Result]) -> Result:
    """Call `read` in a read transaction, and again if a writer may have disturbed it."""
    for attempt in range(1, _ATTEMPTS + 1):
        before = signature_of(path)
        try:
            with snapshot(path) as (db, isolated):
                result = read(db)
        except sqlite3.Error:
            if attempt == _ATTEMPTS:
                raise
        else:
            if isolated or signature_of(path) == before:
                return result
    raise sqlite3.OperationalError("it kept changing while it was read")


def needs_a_copy(path: str) -> bool:
    """Return whether a database can only be read from a copy, as one restored from a backup."""
    path = os.path.realpath(path)
    return _has_log(path) and not os.path.exists(f"{path}-shm")


def _has_log(path: str) -> bool:
    try:
        return os.path.getsize(f"{path}-wal") > 0
    except OSError:  # its runtime removes the log as it exits
        return False


@contextmanager
def snapshot(path: str) -> Iterator[tuple[sqlite3.Connection, bool]]:
    """Yield a read transaction, and whether SQLite isolates it from a writer.

    A plain read-only connection would create and write the `-shm` and `-wal` files.
    """
    path = os.path.realpath(path)
    with ExitStack() as stack:
        isolated = _has_log(path)
        options = "mode=ro&readonly_shm=1" if isolated else "immutable=1"
        if isolated and needs_a_copy(path):
            copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
            for suffix in ("", "-wal"):
                shutil.copyfile(path + suffix, copy + suffix)
            path, options = copy, "mode=ro"
        uri = f"file:{quote(os.fsencode(path))}?{options}"
        db = stack.enter_context(closing(sqlite3.connect(uri, uri=True, isolation_level=None)))
        db.text_factory = methodcaller("decode", "utf-8", "replace")
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.LOG_LINE_BYTES)
        db.execute("BEGIN")
        yield db, isolated
