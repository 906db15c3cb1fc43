"""Which sessions are listed, and that each has the same figures however it is asked for."""

import os

import pytest

from agentteam.core.clock import iso
from agentteam.runtimes.logs import timeline_reader
from support import logs
from support.machine import lines
from support.timelines import Session


def listed(machine, **request):
    """Each session's input, once `sessions`, `explain` and `usage` are seen to agree on it."""
    rows = {row["id"]: row["input"] for row in machine.call("sessions", request)["sessions"]}
    grouped = machine.usage(["session"], **request)["rows"]
    assert {row["session"]: row["input"] for row in grouped} == rows
    assert {name: opened(machine, name, **request) for name in rows} == rows
    return rows


def opened(machine, name, **request):
    return machine.call("explain", {"session": name, **request})["totals"]["input"]


def test_a_session_with_only_its_sub_agents_logs_can_be_opened(machine):
    Session("a1b2c3", agentId="x1", isSidechain=True).answer().write(machine)
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}
    records = [*logs.codex_start("t2", source=spawn), logs.usage_record("t2", 5, (900, 0, 9))]
    machine.write(logs.codex_path("t2"), records)
    assert listed(machine) == {"a1b2c3": 10_000, "t1": 900}
    assert (opened(machine, "a1b"), opened(machine, "last")) == (10_000, 900)
    assert [row["resume"] for row in machine.call("sessions", {})["sessions"]] == [None, None]


def test_a_session_in_a_renamed_log_can_be_opened(machine):
    machine.write(logs.claude_path("a copy"), Session().answer().records)
    assert listed(machine) == {"s1": 10_000}


@pytest.mark.parametrize("copied", [{}, {"sessionId": "s2", "requestSessionId": "s1"}])
def test_a_fork_does_not_take_over_the_calls_of_a_deleted_parent(machine, copied):
    parent = Session().answer()
    path = parent.write(machine)
    fork = Session("s2", start=12_000, second=20)
    fork.records, fork.parent = [{**line, **copied} for line in parent.records], parent.parent
    fork.answer().write(machine)
    assert listed(machine) == {"s1": 10_000, "s2": 12_000}
    path.unlink()
    assert listed(machine) == {"s1": 10_000, "s2": 12_000}


def test_calls_cut_from_a_log_stay_in_their_session_but_on_no_branch(machine):
    session = Session(gitBranch="main").answer().answer()
    session.write(machine)
    machine.usage()
    del session.records[1:]
    session.write(machine)
    assert listed(machine) == {"s1": 20_030}
    rows = {row["branch"]: row["input"] for row in machine.usage(["branch"])["rows"]}
    assert rows == {"main": 10_000, "(no log)": 10_030}
    assert {branch: opened(machine, "s1", branch=branch) for branch in rows} == rows


def test_calls_on_no_branch_are_selected_by_the_label_of_their_row(machine):
    Session().answer().write(machine)
    Session("s2", start=500, gitBranch="main").answer().write(machine)
    assert machine.call("explain", {"branch": "(none)"})["totals"]["input"] == 10_000


def test_a_gap_is_neither_a_session_nor_the_latest_call(machine):
    Session().answer().write(machine)
    compacted = logs.claude_line("system", 50, "s2", subtype="compact_boundary")
    Session("s2", second=49).prompt().add(compacted).write(machine)
    machine.write(logs.claude_path("s3"), "{broken\n")
    assert listed(machine) == {"s1": 10_000}
    assert opened(machine, "last") == 10_000
    report = machine.call("explain", {})
    assert (report["sessionCount"], report["latestCallAt"]) == (1, iso(logs.ms(1)))
    assert "input" in report["totals"]["limited"]


def test_the_last_session_is_that_of_the_latest_selected_call(machine):
    Session().answer().pause(7200).answer().write(machine)
    Session("s2", start=500, second=60).answer().write(machine)
    assert opened(machine, "last") == 20_030
    assert opened(machine, "last", until=iso(logs.ms(3600))) == 500


def test_another_hosts_usage_is_not_given_this_machines_sessions(machine):
    Session().answer().write(machine)
    assert machine.usage(["session"], host="other")["rows"] == []
    assert machine.usage(["session"], host="all")["totals"]["input"] == 10_000


@pytest.mark.parametrize("count", [1, 9])  # a few logs are followed, and more are scanned
@pytest.mark.parametrize("error", [PermissionError, RecursionError])
def test_a_log_that_could_not_be_read_is_tried_again(machine, monkeypatch, count, error):
    def refuse(*arguments):
        raise error(13, "It cannot be read")

    for number in range(count):
        Session(f"s{number}").answer().write(machine)
    with monkeypatch.context() as patch:
        patch.setattr(timeline_reader, "read_log", refuse)
        assert [part["id"] for part in machine.call("explain", {})["parts"]] == ["logs_gone"]
    assert listed(machine) == {f"s{number}": 10_000 for number in range(count)}


def test_a_session_is_not_warned_of_logs_that_cannot_be_its_own(machine):
    def warnings(**request):
        return {flag["code"] for flag in machine.call("explain", request)["dataQuality"]}

    Session().answer().write(machine)
    machine.write(logs.codex_path("t1"), '{"torn')
    old = machine.write(logs.claude_path("s2"), '{"torn')
    os.utime(old, (logs.ms(-3600) / 1000,) * 2)
    assert "torn_line" in warnings() and "torn_line" not in warnings(session="s1")
    machine.write(logs.claude_path("s1"), '{"torn', append=True)
    assert "torn_line" in warnings(session="s1")


def test_a_sub_agent_with_only_a_gap_makes_its_session_a_lower_bound(machine):
    machine.write(
        logs.codex_path("t1"), [*logs.codex_start("t1"), logs.usage_record("t1", 5, (900, 0, 9))]
    )
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}
    machine.write(logs.codex_path("t2"), lines(logs.codex_start("t2", source=spawn)) + "{broken\n")
    for report in (machine.call("sessions", {}), machine.call("explain", {"session": "t1"})):
        assert [(row["id"], "input" in row["limited"]) for row in report["sessions"]] == [
            ("t1", True)
        ]


def test_parts_that_an_unpriced_model_adds_to_are_lower_bounds(machine):
    Session().answer("Read", {}, 900).answer().write(machine)
    Session("s2").answer(model="mine").write(machine)
    limited = {part["id"]: part["limited"] for part in machine.call("explain", {})["parts"]}
    assert (limited["start.unlisted"], limited["tool.Read"]) == (["costUsd"], [])
    machine.configure("prices: {overrides: {mine: {input: 1, output: 4, cacheWrite: 1}}}")
    report = machine.call("explain", {"session": "s2"})
    assert sum(part["costUsd"] for part in report["parts"]) == pytest.approx(10_120 / 1e6)


def test_an_unpriced_sub_agent_makes_its_sessions_cost_a_lower_bound(machine):
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}
    starts = {"t1": {}, "t2": {"source": spawn, "model": "mine"}, "t3": {"model": "mine"}}
    for thread, meta in starts.items():
        records = [*logs.codex_start(thread, **meta), logs.usage_record(thread, 5, (900, 0, 9))]
        machine.write(logs.codex_path(thread), records)
    rows = machine.call("sessions", {})["sessions"]
    assert {row["id"]: row["limited"] for row in rows} == {"t1": ["costUsd"], "t3": []}
