"""Deleted rows leave no byte in a SQLite file, although the file is not rewritten."""

import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agentteam.tsdb.sqlite import connect, scrub, transaction

TABLES = """CREATE TABLE plain (id INTEGER PRIMARY KEY, body BLOB);
    CREATE TABLE keyed (id INTEGER PRIMARY KEY, body BLOB) WITHOUT ROWID"""


def stored_ids(folder):
    """The rows of which a piece is in the files. Another process reads them, to keep our locks."""
    content = subprocess.run(["cat", *folder.iterdir()], capture_output=True, check=True).stdout
    return {int(found) for found in re.findall(rb"<(\d{6})>", content)}


def insert(db, table, rng, ids):
    rows = [(id, b"<%06d>" % id * rng.choice([1, 3, 10, 30, 90, 700])) for id in ids]
    db.executemany(f"REPLACE INTO {table} VALUES (?, ?)", rows)
    return dict(rows)


@pytest.mark.parametrize("table", ["plain", "keyed"])
def test_p5_deleted_rows_leave_no_byte_and_the_rest_are_whole(tmp_path, table):
    rng, kept = random.Random(1), {}
    with closing(connect(str(tmp_path / "db"), [TABLES])) as db:
        for _ in range(8):
            with transaction(db):
                kept |= insert(db, table, rng, rng.sample(range(100_000), 800))
            with transaction(db):
                for id in rng.sample(sorted(kept), len(kept) // 3):
                    db.execute(f"DELETE FROM {table} WHERE id = ?", (id,))
                    del kept[id]
            size = db.execute("PRAGMA page_count").fetchone()
            scrub(db)
            assert stored_ids(tmp_path) <= kept.keys()
            assert db.execute("PRAGMA page_count").fetchone() == size  # it was not rewritten
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert dict(db.execute(f"SELECT * FROM {table}")) == kept


def test_p5_rows_that_an_earlier_release_deleted_are_scrubbed_too(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as db:
        db.executescript(f"PRAGMA secure_delete = OFF; PRAGMA user_version = 1; {TABLES}; BEGIN")
        insert(db, "plain", random.Random(1), range(100))
        db.executescript("DELETE FROM plain WHERE id > 0")  # which commits first
    assert len(stored_ids(tmp_path)) > 1
    with closing(connect(str(tmp_path / "db"), [TABLES])) as db:
        scrub(db)
        assert stored_ids(tmp_path) == {0}


def test_scrubbing_keeps_the_lock_that_stops_another_program_from_deleting_the_log(tmp_path):
    with closing(connect(str(tmp_path / "db"), [TABLES])) as db:
        scrub(db)
        look = (
            "import sqlite3; db = sqlite3.connect('db');"
            "db.execute('SELECT * FROM plain'); db.close()"
        )
        subprocess.run([sys.executable, "-c", look], cwd=tmp_path, check=True)
        assert (tmp_path / "db-wal").exists()
