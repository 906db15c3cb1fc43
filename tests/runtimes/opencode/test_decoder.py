"""OpenCode's three stores."""

import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from support.logs import SONNET, OpenCode, ms, opencode_tokens, stored_calls
from support.machine import codes

ONE = (130, 100, 20, 5)


@pytest.fixture
def store(machine):
    with OpenCode(machine.home) as opened:
        opened.session("s1")
        yield opened


def test_u6_each_step_finish_is_an_invocation(machine, store):
    store.call("s1", "m1", 1, opencode_tokens())
    store.part("s1", "m1", type="step-start")
    store.part("s1", "m1", type="step-finish", tokens=opencode_tokens())
    assert machine.analyze()["summary"]["sessionUsage"]["invocations"] == 2


def test_u9_a_step_is_limited_until_it_finishes(machine, store):
    store.call("s1", "m1", 1, None)
    assert codes(machine.usage()) == {"unfinished_call"}
    store.part("s1", "m1", type="step-finish", tokens=opencode_tokens())
    assert machine.totals() == ONE
    assert not codes(machine.usage())


def test_u4_a_fork_counts_once_even_after_its_original_is_deleted(machine, store):
    store.call("s1", "m1", 1, opencode_tokens())
    assert machine.totals() == ONE
    for fork in ("f1", "f2"):
        store.session(fork, 10)
        store.call(fork, f"{fork}m1", 1, opencode_tokens())
    store.db.execute("DELETE FROM message WHERE session_id = 's1'")
    assert machine.totals() == ONE


def test_sub_agents_in_one_millisecond_with_equal_numbers_each_count(machine, store):
    for child in ("c1", "c2"):
        store.session(child, 1, parent="s1")
        store.call(child, f"{child}m", 2, opencode_tokens())
    store.call("s1", "m", 5, opencode_tokens(), summary=True)
    rows = machine.usage(["origin"])["rows"]
    assert {row["origin"]: row["input"] for row in rows} == {"subagent": 260, "compaction": 130}


@pytest.mark.parametrize(
    ("version", "total", "output"),
    [("1.3.2", 180, 50), ("1.3.2", 200, 70), ("1.3.15", None, 50), ("1.3.16", None, 70)],
)
def test_u1_reasoning_counts_once_in_every_release(machine, store, version, total, output):
    store.session("s2", version=version)
    store.call("s2", "m", 1, opencode_tokens(output=50, reasoning=20, total=total))
    assert machine.totals() == (130, 100, 20, output)
    assert not codes(machine.usage())


def test_the_earliest_releases_include_cache_reads_in_input(machine, store):
    store.session("s2", version="1.0.61")
    store.call("s2", "m", 1, opencode_tokens(110, 100, 0), providerID="openai")
    assert machine.totals() == (110, 100, 0, 5)


def test_each_generation_of_the_store_is_read_and_a_migrated_call_counts_once(machine, store):
    def message(second):
        return {
            "time": {"created": ms(second), "completed": ms(second)},
            "tokens": opencode_tokens(),
        }

    for id, second in (("m0", 1), ("m1", 2)):
        content = json.dumps({"role": "assistant", "modelID": SONNET, **message(second)})
        machine.write(f".local/share/opencode/storage/message/s1/{id}.json", content)
    store.call("s1", "m1", 2, opencode_tokens())
    store.db.execute("CREATE TABLE session_message (id, session_id, type, seq, time_updated, data)")
    for id, second in (("m1", 2), ("m2", 3)):
        content = json.dumps({"model": {"id": SONNET}, **message(second)})
        row = id, second, content
        store.db.execute("INSERT INTO session_message VALUES (?, 's1', 'assistant', ?, 1, ?)", row)
    assert machine.totals() == (390, 300, 60, 15)


def test_an_unknown_schema_is_unsupported_and_no_silent_zero(machine):
    path = machine.write(".local/share/opencode/opencode.db", b"")
    with sqlite3.connect(path) as db:
        db.execute("CREATE TABLE turns (id, tokens)")
    db.close()
    assert codes(machine.usage(), "unsupported") == {"unsupported"}


@pytest.mark.parametrize("left", ["nothing", "wal and shm", "wal"])
def test_reading_changes_none_of_its_files(machine, store, tmp_path, left):
    store.call("s1", "m1", 1, opencode_tokens())
    folder = tmp_path / "data" / "opencode"
    if left == "nothing":
        store.db.close()
    shutil.copytree(store.path.parent, folder)
    if left == "wal":
        (folder / "opencode.db-shm").unlink()
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    machine.env["XDG_DATA_HOME"] = str(folder.parent)
    assert machine.totals() == ONE
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


WRITER = """
import sys
from pathlib import Path
sys.path[:0] = sys.argv[2:]
from support.logs import OpenCode, opencode_tokens
for round in range(20):
    with OpenCode(Path(sys.argv[1])) as store:
        for n in range(20):
            store.call("s1", f"m{round:02}{n:02}", 1 + round * 20 + n, opencode_tokens())
"""


def test_it_is_read_exactly_while_another_process_writes(machine, store):
    store.db.close()
    command = [sys.executable, "-c", WRITER, machine.home, *sys.path]
    with subprocess.Popen(command, env=machine.env) as writer:
        while writer.poll() is None:
            machine.usage()
    assert writer.returncode == 0
    assert machine.totals() == tuple(400 * count for count in ONE)
    assert not codes(machine.usage())


@pytest.mark.parametrize(
    ("tokens", "totals", "gaps"),
    [
        (opencode_tokens(output=-5, reasoning=30, total=155), (130, 100, 20, 25), set()),
        (opencode_tokens(output=-5, reasoning=30), (130, 100, 20, 25), set()),
        (opencode_tokens(fresh=-4, total=121), (120, 100, 20, 5), {"unknown_format"}),
    ],
)
def test_u1_a_difference_below_zero_loses_no_call(machine, tokens, totals, gaps):
    with OpenCode(machine.home) as store:
        store.session("s")
        store.call("s", "m", 1, tokens)
    assert (machine.totals(), codes(machine.usage())) == (totals, gaps)


def test_an_odd_session_row_loses_no_call(machine):
    with OpenCode(machine.home) as store:
        store.db.execute("INSERT INTO session VALUES ('s', NULL, 5, '1.19.5', 'yesterday')")
        store.call("s", "m", 1, opencode_tokens())
        store.call(None, "n", 2, opencode_tokens())
    assert machine.totals()[0] == 260


@pytest.mark.parametrize(("cost", "stored"), [(0.192, 192_000_000), (0, 0), ("free", None)])
def test_a_call_has_its_provider_stored_cost_and_the_providers_searches(
    machine, store, cost, stored
):
    store.call("s1", "m1", 1, None, providerID="openrouter")
    store.part("s1", "m1", type="tool", tool="web_search", metadata={"providerExecuted": True})
    store.part("s1", "m1", type="tool", tool="websearch")
    store.part("s1", "m1", type="step-finish", tokens=opencode_tokens(), cost=cost)
    (call,) = stored_calls(machine)
    assert (call.provider, call.logged_nano_usd, call.web_searches) == ("openrouter", stored, 1)
