"""What a released version stored opens whole in this one.

Each folder is a state of one format, as SQL. To write the current format's folder, run
`PYTHONPATH=tests python tests/formats/test_formats.py`. Never do that once the format is released.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from agentteam.collector.state.notes import Note, Notes
from agentteam.core.errors import ProductError
from agentteam.tsdb.sqlite import connect
from support import logs
from support.machine import NOON, Machine

FORMATS = sorted(key.parent for key in Path(__file__).parent.glob("*/key"))
DATABASES = ("state", "tsdb")
CLAUDE = [
    logs.prompt(1, "Fix it", promptId="p1"),
    logs.answer("a", 2),
    logs.cost_state((15, 150, 25, 9)),
]
CODEX = [*logs.codex_start(), *logs.token_counts([(100, 0, 10)])]
COUNTER = {"scope": "t", "generation": 1, "fromZero": True}
EVENTS = [
    logs.launch(),
    logs.event("tie", session="s1", turn="p1"),
    logs.launch("L2", 5, agent="planner", runtime="own"),
    logs.event(
        "context", "L2", 6, id=1, block="rules", text="x" * 400, **{"class": "controllable"}
    ),
    logs.used(1000, name="L2", second=7, invocation="c1", exposed=True),
    logs.used(7, name="L2", second=8, origin="subagent", counter=COUNTER),
]
TOTAL = 190 + 100 + 1000 + 7


def work(machine):
    machine.write(logs.claude_path(), CLAUDE)
    machine.write(logs.codex_path(), CODEX)
    machine.ingest(*EVENTS)


def restore(machine, stored):
    machine.state.mkdir()
    for name in ("key", "switch.json"):
        (machine.state / name).write_bytes((stored / name).read_bytes())
    for name in DATABASES:
        with closing(sqlite3.connect(machine.state / f"{name}.sqlite")) as db:
            db.executescript((stored / f"{name}.sql").read_text())


def schema_of(path):
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
        statements = {" ".join(sql.split()) for (sql,) in rows}
        return statements, db.execute("PRAGMA user_version").fetchone()


def test_the_current_format_is_frozen_as_it_is(machine):
    restore(machine, FORMATS[-1])
    frozen = [schema_of(machine.state / f"{name}.sqlite") for name in DATABASES]
    shutil.rmtree(machine.state)
    machine.usage()
    assert [schema_of(machine.state / f"{name}.sqlite") for name in DATABASES] == frozen


def test_the_notes_of_format_1_follow_their_new_spelling(machine):
    restore(machine, FORMATS[0])
    with closing(sqlite3.connect(machine.state / "state.sqlite")) as db, db:
        Notes(db).set(Note("shed evidence", bool), True)
    assert machine.service.use(lambda c: c.state.notes.get(Note("shed detail", bool)))


@pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_state_opens_whole_and_still_knows_what_it_counted(machine, stored):
    restore(machine, stored)
    report = machine.analyze()
    assert report["summary"]["totalObservedInput"] == TOTAL
    runs = [
        (run["agent"], run["input"], run["context"]["controllableExposure"])
        for run in report["runs"]
    ]
    size = {"1": 100, "2": 79}[stored.name]  # of 400 letters, by that release's estimator
    assert runs == [("planner", 1000, size), ("reviewer", 130, None)]
    work(machine)
    after = machine.analyze()
    for summary in (after["summary"], report["summary"]):
        del summary["context"], summary["limited"]  # the logs that are back are sized again
    assert after["summary"] == report["summary"]
    assert not list(machine.state.glob("*damaged*"))


def test_c5_sizes_of_format_1_keep_their_estimator_and_are_not_added_to_new_ones(machine):
    def sizes(ledger):
        return ledger["estimator"]["name"], {row["id"]: row["size"] for row in ledger["blocks"]}

    restore(machine, FORMATS[0])
    assert sizes(machine.analyze()["ledger"]) == ("utf8-bytes/4", {"rules": 100, "task": 2})
    work(machine)
    report = machine.analyze()
    assert sizes(report["ledger"]) == ("utf8-bytes/4", {"rules": 100})
    assert list(map(sizes, report["ledger"]["others"])) == [("character-classes", {"task": 1})]
    assert report["summary"]["context"]["compiled"] == 100
    assert "compiled" in report["summary"]["limited"]
    names = [run["context"]["estimator"]["name"] for run in report["runs"]]
    assert names == ["utf8-bytes/4", "character-classes"]


def test_migrations_run_once_each_in_order_and_a_failed_one_changes_nothing(tmp_path):
    path = str(tmp_path / "any.sqlite")

    def increment(db):
        db.execute("UPDATE t SET n = n + 1")

    steps = ["CREATE TABLE t (n); INSERT INTO t VALUES (1)", increment]
    connect(path, steps[:1]).close()
    with pytest.raises(sqlite3.OperationalError):
        connect(path, [steps[0], "UPDATE t SET n = 9; not SQL"])
    with pytest.raises(ZeroDivisionError):
        connect(path, [steps[0], lambda db: increment(db) or 1 / 0])
    for _ in range(2):
        with closing(connect(path, steps)) as db:
            assert db.execute("SELECT n FROM t").fetchall() == [(2,)]
    with pytest.raises(ProductError, match="newer release"):
        connect(path, steps[:1])


def freeze():
    """Write a sample of the current format, in the folder that has its number."""
    with tempfile.TemporaryDirectory() as scratch:
        machine = Machine(Path(scratch), NOON)
        machine.analyze()
        work(machine)
        machine.analyze()
        machine.close()
        _, (number,) = schema_of(machine.state / "state.sqlite")
        (folder := Path(__file__).parent / str(number)).mkdir(exist_ok=True)
        for name in ("key", "switch.json"):
            (folder / name).write_bytes((machine.state / name).read_bytes())
        for name in DATABASES:
            with closing(sqlite3.connect(machine.state / f"{name}.sqlite")) as db:
                if name == "state":
                    db.execute("DELETE FROM notes WHERE name = 'roots'")  # scratch folders
                (version,) = db.execute("PRAGMA user_version").fetchone()
                statements = [*db.iterdump(), f"PRAGMA user_version = {version};\n"]
            (folder / f"{name}.sql").write_text("\n".join(statements))


if __name__ == "__main__":
    freeze()
