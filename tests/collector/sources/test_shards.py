"""A database that is read in shards is counted as if one job had read it."""

import sqlite3

import pytest

from agentteam.runtimes.opencode import database
from support.logs import OpenCode, opencode_tokens
from support.machine import codes

SESSIONS = 40
ALL = (130 * 2 * SESSIONS, 100 * 2 * SESSIONS, 20 * 2 * SESSIONS, 5 * 2 * SESSIONS)


@pytest.fixture
def store(machine, monkeypatch):
    monkeypatch.setattr(database, "_SHARD_BYTES", 1)
    monkeypatch.setattr(database, "_CALLS_PER_JOB", 2)
    with OpenCode(machine.home) as opened:
        for n in range(SESSIONS):
            opened.session(f"s{n}", 10 * n)
            for call in (1, 2):
                opened.call(f"s{n}", f"m{n}-{call}", 10 * n + call, opencode_tokens())
        yield opened


@pytest.fixture
def reads(monkeypatch):
    """The shard of each job that was read. A shard whose index is in `reads.failing` fails."""

    class Reads(list):
        failing = ()

    def read(db, job, ctx):
        seen.append(job.shard)
        if job.shard and job.shard[0] in seen.failing:
            raise sqlite3.OperationalError("disk I/O error")
        return real(db, job, ctx)

    seen, real = Reads(), database._read
    monkeypatch.setattr(database, "_read", read)
    return seen


def test_u4_each_call_counts_once_and_nothing_is_read_again(machine, store, reads):
    assert machine.totals() == ALL
    assert set(reads) == {(index, 16) for index in range(16)}
    reads.clear()
    machine.restart()
    assert machine.totals() == ALL and not reads


def test_u9_a_gap_that_any_shard_opened_closes_later(machine, store):
    for n in range(SESSIONS):
        store.call(f"s{n}", f"m{n}-3", 10 * n + 3, None)
    assert codes(machine.usage()) == {"unfinished_call"}
    for n in range(SESSIONS):
        store.part(f"s{n}", f"m{n}-3", type="step-finish", tokens=opencode_tokens())
    assert machine.totals() == tuple(total * 3 // 2 for total in ALL)
    assert not codes(machine.usage())


def test_u9_an_original_closes_the_gap_in_a_fork_that_was_made_during_a_call(machine, store):
    for n in range(SESSIONS):
        store.session(f"fork{n}", 10 * n + 5)
        store.call(f"fork{n}", f"f{n}-1", 10 * n + 1, opencode_tokens())
        store.call(f"fork{n}", f"f{n}-2", 10 * n + 2, None)
    assert not codes(machine.usage())
    assert machine.totals() == ALL


def test_the_sessions_of_shards_that_failed_are_read_by_the_next_pass(machine, store, reads):
    reads.failing = range(8)
    report = machine.usage()
    assert codes(report) == {"unreadable"} and 0 < report["totals"]["input"] < ALL[0]
    assert len(machine.service.use(lambda collector: collector.survey.problems)) == 1
    assert machine.totals() == ALL and reads[-1] is None
