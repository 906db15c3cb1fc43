"""P5: each limit is documented, and past it comes a refusal or a flag.

benchmarks/limits.py tries them at their real sizes.
"""

import re
from pathlib import Path

import pytest
import zstandard

from agentteam.config.section import key_of
from agentteam.config.settings import Limits
from agentteam.core import limits
from agentteam.core.errors import InputError
from agentteam.core.home import spool
from support import logs
from support.logs import answer, event, launch, used
from support.machine import codes, lines

UNITS = {"": 1, "MiB": limits.MIB, "hours": 3_600_000}


def test_the_table_agrees_with_the_code():
    table = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    rows = re.findall(r"^\|[^|]+\| ([\d,]+) ?(MiB|hours|) \|[^|]+\| `([\w.]+)` \|$", table, re.M)
    stated = {name: int(size.replace(",", "")) * UNITS[unit] for size, unit, name in rows}
    fixed = {name: value for name, value in vars(limits).items() if name.isupper()}
    del fixed["MIB"]
    settings = {f"limits.{key_of(name)}": value for name, value in vars(Limits()).items()}
    assert stated == fixed | settings | {"spool.FILE_LIMIT": spool.FILE_LIMIT}


def block(name, size=9):
    return event("context", block=name, size=size, **{"class": "controllable"})


@pytest.mark.parametrize(
    ("limit", "field", "make"),
    [
        ("RUNTIMES", "runtime", lambda n: launch(f"other {n}", runtime=str(n))),
        ("RUNTIMES", "runtime", lambda n: used(1, name=None, agent="a", runtime=str(n))),
        ("LAUNCHES", "launch", lambda n: launch(f"other {n}")),
        ("SESSIONS_PER_LAUNCH", "session", lambda n: event("tie", session=str(n))),
        ("DECLARED_BLOCKS", "block", lambda n: block(str(n))),
        ("DECLARED_BLOCKS", "block", lambda n: block("same", n)),
    ],
)
def test_events_cannot_grow_the_state_without_bound(machine, monkeypatch, limit, field, make):
    monkeypatch.setattr(limits, limit, 16)  # above the number of built-in runtimes
    machine.analyze()
    machine.ingest(launch(), make(0), make(1))
    with pytest.raises(InputError, match=f"line 1: `{field}`: .*at most 16"):
        for n in range(2, 17):
            machine.ingest(make(n))
    machine.ingest(used(900))
    assert machine.analyze()["summary"]["rootRuntimeInput"] == 900


def test_a_batch_that_carries_too_many_blocks_goes_in_parts(machine, monkeypatch):
    monkeypatch.setattr(limits, "BLOCKS_PER_BATCH", 5)
    machine.analyze()
    machine.ingest(launch(), block("a"), block("b"))
    calls = [used(10, invocation=str(n), exposed=True) for n in range(4)]
    with pytest.raises(InputError, match=r"line 3: .* in parts"):
        machine.ingest(*calls)
    machine.ingest(*calls[:2])
    machine.ingest(*calls[2:])
    assert machine.analyze()["summary"]["context"]["controllableExposure"] == 4 * 18


@pytest.mark.parametrize("detailed", [False, True])
@pytest.mark.parametrize("where", ["part", "message"])
def test_an_opencode_row_past_the_limit_costs_only_itself(machine, monkeypatch, where, detailed):
    monkeypatch.setattr(limits, "LOG_LINE_BYTES", 10_000)
    machine.analyze(switch="on" if detailed else "keep")
    with logs.OpenCode(machine.home) as store:
        store.session("s")
        for n in range(3):
            large = {"error": "x" * 20_000} if (n, where) == (1, "message") else {}
            store.call("s", f"m{n}", n, logs.opencode_tokens(), **large)
        if where == "part":
            store.part("s", "m1", type="tool", state={"output": "x" * 20_000})
    assert (machine.totals()[0], codes(machine.usage())) == (390, {"too_large"})


def test_a_compressed_log_of_endless_calls_is_cut_off(machine, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_LOG_RECORDS", 100)
    calls = [logs.usage_record(str(n), 1, (1, 0, 1)) for n in range(5000)]
    log = lines([*logs.codex_start(), *calls]).encode()
    machine.write(logs.codex_path() + ".zst", zstandard.compress(log))
    assert 100 <= machine.totals()[0] < 5000
    assert codes(machine.usage()) == {"too_large"}


def test_a_damaged_compressed_log_keeps_what_came_before(machine):
    log = lines([*logs.codex_start(), logs.usage_record("r", 1, (100, 0, 1))]).encode()
    machine.write(logs.codex_path() + ".zst", zstandard.compress(log) + b"not a frame")
    assert (machine.totals()[0], codes(machine.usage())) == (100, {"broken_line"})


def test_a_log_too_deep_among_folders_is_flagged(machine):
    for name, depth in (("a", limits.FOLDER_DEPTH), ("b", limits.FOLDER_DEPTH + 1)):
        machine.write(f".claude/projects/{'d/' * depth}s.jsonl", [answer(name, 1)])
    assert (machine.totals()[0], codes(machine.usage())) == (130, {"unreadable"})
