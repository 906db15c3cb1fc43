"""Tying the calls in a log to launches."""

import pytest

from agentteam.core.home import spool
from support.logs import answer, claude_path, cost_state, event, launch, prompt, used
from support.machine import codes


def turn(name, second, **fields):
    return [prompt(second, promptId=name, **fields), answer(name, second + 1, **fields)]


def tie(name, turn, session="s1"):
    return event("tie", name, session=session, turn=turn)


def split(report):
    summary = report["summary"]
    reasons = {each["reason"]: each["input"] for each in summary["unattributedUsage"]["byReason"]}
    return summary["rootRuntimeInput"], reasons


@pytest.fixture(autouse=True)
def detail_on(machine):
    machine.analyze()


def test_r2_a_launch_at_the_same_time_and_in_the_same_session_gets_nothing(machine):
    machine.ingest(launch(), tie("L1", None))
    machine.write(claude_path(), turn("p1", 1))
    report = machine.analyze()
    assert split(report) == (0, {"no_launch": 130})
    assert "untied_turns" in codes(report)


def test_a_late_tie_moves_the_usage_in_the_totals_too(machine):
    machine.write(claude_path(), [*turn("p1", 1), *turn("p2", 100)])
    assert split(machine.analyze()) == (0, {"no_launch": 260})
    machine.restart()
    spool.append(str(machine.state), launch(second=50), tie("L1", "p2"))
    report = machine.analyze()
    assert split(report) == (130, {"no_launch": 130})
    assert [each["input"] for each in (*report["runs"], *report["sessions"])] == [130, 130]
    assert "untied_turns" not in codes(report)
    assert {row["agent"]: row["input"] for row in machine.usage(["agent"])["rows"]} == {
        "app": 130,
        "reviewer": 130,
    }


def test_u4_a_turn_that_two_launches_claim_is_in_neither(machine):
    machine.write(claude_path(), turn("p1", 1))
    machine.ingest(launch(), tie("L1", "p1"))
    assert split(machine.analyze()) == (130, {})
    machine.ingest(launch("L2"), tie("L2", "p1"))
    assert split(machine.analyze()) == (0, {"ambiguous_launch": 130})
    assert machine.analyze(run="last")["runs"][0]["calls"] == []


def test_two_launches_that_write_one_log_at_once_each_get_their_own(machine):
    log = [prompt(1, promptId="p1", uuid="u1"), prompt(2, promptId="p2", uuid="u2")]
    log += [
        answer("a", 3, (1, 0, 0, 1), parentUuid="u1"),
        answer("b", 4, (2, 0, 0, 1), parentUuid="u2"),
    ]
    machine.write(claude_path(), log)
    machine.ingest(launch(), launch("L2", 0.5), tie("L1", "p1"), tie("L2", "p2"))
    assert [run["input"] for run in machine.analyze()["runs"]] == [2, 1]


def test_a_forks_copies_are_not_its_launchs(machine):
    copied = [
        prompt(1, promptId="p2", session="f"),
        answer("a", 2, session="f", requestSessionId="s1"),
    ]
    machine.write(claude_path("f"), [*copied, *turn("p2", 10, session="f")])
    machine.ingest(launch(second=9), tie("L1", "p2", "f"))
    assert split(machine.analyze()) == (130, {"no_launch": 130})


def test_r4_u8_side_usage_is_beside_its_run_and_a_remainder_only_if_it_was_alone(machine):
    machine.write(claude_path(), [*turn("p1", 1), cost_state((27, 200, 40, 11))])
    machine.write(
        claude_path("s1/subagents/agent-1"), [prompt(1, promptId="p1"), answer("child", 2)]
    )
    machine.ingest(launch(), tie("L1", "p1"))
    report = machine.analyze(run="last")
    assert split(report) == (130, {"subagent": 130, "unknown": 7})
    machine.ingest(launch("L0", -5), tie("L0", None))
    assert split(machine.analyze(run="last")) == (130, {"subagent": 130})
    assert machine.analyze()["summary"]["totalObservedInput"] == 267


def test_a_launch_that_sends_its_numbers_takes_none_from_a_log(machine):
    machine.write(claude_path(), turn("p1", 1))
    machine.ingest(launch(), tie("L1", "p1"))
    machine.analyze()
    machine.ingest(used(77))
    assert split(machine.analyze()) == (77, {})


def test_q5_with_detail_off_a_launch_still_names_the_totals(machine):
    machine.analyze(switch="stop")
    machine.write(claude_path(), turn("p1", 1))
    machine.usage()
    machine.ingest(launch(), tie("L1", "p1"))
    assert [row["agent"] for row in machine.usage(["agent"])["rows"]] == ["reviewer"]
    assert machine.analyze(switch="keep")["runs"] == []


def test_a_spool_file_that_survives_a_crash_counts_once_and_a_bad_one_stops_nothing(machine):
    spool.append(str(machine.state), launch(), used(10), used(5, name="unknown"))
    (file,) = (machine.state / "spool").iterdir()
    content = file.read_bytes()
    (machine.state / "spool" / "0.jsonl").write_text("{")
    assert machine.totals()[0] == 10
    file.write_bytes(content)
    assert machine.totals()[0] == 10
    assert not list((machine.state / "spool").iterdir())
