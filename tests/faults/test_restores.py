"""Backups, lost files and long pauses: the totals stay right, or are flagged."""

import json
import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

from agentteam.collector.state import observations
from agentteam.core.clock import DAY, iso
from agentteam.core.errors import ProductError
from support.logs import answer, claude_path, cost_state, event, launch, prompt
from support.machine import NOON, codes
from support.team import lose_state


def call(name, second, input, **fields):
    return answer(name, second, (input, 0, 0, 1), **fields)


def back_up(machine, name):
    """Copy a database now. Returns a function that puts the copy back."""
    machine.restart()
    copy = shutil.copy(machine.state / name, machine.home / "backup")

    def restore():
        machine.restart()
        shutil.copy(copy, machine.state / name)

    return restore


def test_an_older_tsdb_file_is_filled_from_the_state(machine):
    machine.write(claude_path(), [call("a", 1, 1000)])
    machine.analyze()
    restore = back_up(machine, "tsdb.sqlite")
    machine.write(claude_path(), [call("b", 2000, 5000)], append=True)
    assert machine.totals()[0] == 6000
    shutil.rmtree(machine.home / ".claude")
    restore()
    assert (machine.totals()[0], machine.analyze()["sessions"][0]["input"]) == (6000, 6000)


def test_a_row_that_the_tsdb_file_loses_is_written_again(machine):
    machine.write(claude_path(), [call("a", 1, 1000), call("b", 2000, 5000)])
    assert machine.totals()[0] == 6000
    with closing(sqlite3.connect(machine.state / "tsdb.sqlite")) as db, db:
        db.execute("DELETE FROM points WHERE at = (SELECT max(at) FROM points)")
    assert machine.totals()[0] == 6000


@pytest.mark.parametrize("second", [2, 2000], ids=["same bucket", "later bucket"])
def test_an_older_state_counts_nothing_twice_after_a_repository_is_renamed(machine, second):
    repository = machine.write("shop/.git/HEAD", "").parents[1]
    machine.write(claude_path(), [call("a", 1, 1000)])
    machine.analyze()
    restore = back_up(machine, "state.sqlite")
    machine.write(claude_path("s2"), [call("b", second, 5000, session="s2", cwd=f"{repository}/x")])
    assert machine.totals()[0] == 6000
    repository.rename(repository.with_name("store"))
    restore()
    sessions = machine.analyze()["sessions"]
    assert (machine.totals()[0], sum(session["input"] for session in sessions)) == (6000, 6000)


@pytest.mark.parametrize("unlisted", [0, 1000])
@pytest.mark.parametrize("end", [9, 2000], ids=["same bucket", "later bucket"])
def test_u8_a_lost_state_does_not_count_a_deleted_sub_agent_again(machine, unlisted, end):
    total = cost_state((53_000, 0, 0, 3 + bool(unlisted)))
    root = [call("a", 1, 1000), call("b", end, 2000 - unlisted), prompt(end + 1), total]
    machine.write(claude_path(), root)
    side = machine.write(claude_path("s1/subagents/agent-x"), [call("c", 5, 50_000)])
    assert machine.totals()[0] == 53_000
    side.unlink()
    lose_state(machine)
    assert (machine.totals()[0], codes(machine.usage())) == (53_000, set())


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("unlisted", [0, 1000])
def test_u8_an_unmarked_fork_does_not_count_its_gone_parents_sub_agent_again(
    machine, order, unlisted
):
    fork = [call("a", 1, 1000), call("b", 20, 2000 - unlisted), cost_state((53_000, 0, 0, 4))]
    logs = [
        (claude_path("f"), [{**line, "sessionId": "f"} for line in fork]),
        (claude_path("s1/subagents/agent-x"), [call("c", 5, 50_000)]),
    ]
    for path, records in logs[::order]:
        machine.write(path, records)
        machine.service.catch_up(machine.env)
    # Only its time and size tie the sub-agent to the fork, unless nothing else is left.
    flags = {"unproved_remainder"} if unlisted else set()
    assert (machine.totals()[0], codes(machine.usage())) == (53_000, flags)


def two_months(machine, kept_days):
    """One report, then 60 days of use with none. The runtime deletes logs after `kept_days`."""
    logs = []
    for day in range(61):
        machine.now = NOON + day * DAY
        record = call(str(day), day * 86_400, 1000, session=str(day))
        logs.append(machine.write(claude_path(str(day)), [record]))
        if not day:
            assert machine.totals()[0] == 1000
    for log in logs[: max(60 - kept_days, 0)]:
        log.unlink()


def flagged(machine, day, **filters):
    since, until = (iso(NOON + offset * DAY)[:10] for offset in (day, day))
    return "uncovered_days" in codes(machine.usage(since=since, until=until, **filters))


@pytest.mark.parametrize("kept_days", [30, 10])
def test_days_whose_logs_were_deleted_unread_are_flagged(machine, kept_days):
    if kept_days != 30:
        machine.write(".claude/settings.json", json.dumps({"cleanupPeriodDays": kept_days}))
    two_months(machine, kept_days)
    assert machine.totals()[0] == 1000 * (kept_days + 2)
    days = [day for day in range(-2, 61) if flagged(machine, day)]
    assert days == list(range(60 - kept_days))
    assert flagged(machine, 5, agent="app") and not flagged(machine, 5, runtime="codex")


def test_a_long_pause_is_not_flagged_while_the_old_logs_are_there(machine):
    two_months(machine, 99)
    assert (machine.totals()[0], codes(machine.usage())) == (61_000, set())


def test_a_bug_that_rejects_a_sound_page_is_an_error_and_costs_no_run(machine, monkeypatch):
    machine.analyze()
    machine.write(claude_path(), [prompt(1, promptId="p"), call("a", 2, 100)])
    machine.ingest(launch(), event("tie", session="s1", turn="p"))
    machine.totals()
    machine.write(claude_path(), [call("b", 3, 20)], append=True)
    with monkeypatch.context() as patch:
        patch.setattr(observations, "_decode", msgspec.msgpack.Decoder(list[str]).decode)
        with pytest.raises(ProductError, match="probably a bug"):
            machine.totals()
    assert not list(machine.state.glob("*damaged*"))
    assert machine.analyze()["runs"][0]["input"] == 120


def test_an_sqlite_that_is_too_old_is_named(machine, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(ProductError, match=r"3\.30 or later is needed"):
        machine.totals()
