"""Checks the state's rows for damage, without any of the types that they are read as."""

import sqlite3

import msgspec
import zstandard

# The columns that hold MessagePack. Those of `_COMPRESSED` have a checksum as well.
_PACKED = {
    "notes": "value",
    "cursors": "cursor",
    "pages": "keys",
    "snapshots": "body",
    "launches": "launch",
    "ties": "coalesce(blocks, x'c0')",
    "counters": "counter",
    "series": "labels",
}
_COMPRESSED = {"pages": "body", "staged": "body"}


def check_rows(db: sqlite3.Connection) -> None:
    """Raise a decoding error or a TypeError if a row is missing its value, or is malformed."""
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    for columns, decode in ((_PACKED, msgspec.msgpack.decode), (_COMPRESSED, zstandard.decompress)):
        for table in tables & columns.keys():  # an older format has fewer tables
            for (blob,) in db.execute(f"SELECT {columns[table]} FROM {table}"):
                decode(blob)
