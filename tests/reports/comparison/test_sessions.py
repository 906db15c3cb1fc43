"""X9: `compare --sessions`, from logs alone."""

import json

import pytest

from agentteam.core.clock import DAY
from agentteam.core.errors import InputError
from support.logs import answer, claude_path, prompt


def write_session(machine, name, second, calls, **fields):
    """Each call is fresh input, cache read, cache write and output, on Sonnet."""
    answers = [
        answer(f"{name}{n}", second + n + 1, counts, session=name, **fields)
        for n, counts in enumerate(calls)
    ]
    machine.write(claude_path(name), [prompt(second, session=name), *answers])


@pytest.fixture
def logs(machine):
    write_session(machine, "aaaa-1111", 0, [(10_000, 0, 0, 1000)] * 4)
    write_session(machine, "bbbb-2222", 600, [(0, 5000, 0, 500), (5000, 0, 0, 500)])
    return machine


def compared(machine, *sessions, **request):
    return machine.call("compare-sessions", {"sessions": sessions, **request})


def test_two_old_sessions_by_prefix_and_last(logs):
    logs.now += 90 * DAY
    found = compared(logs, "aa", "last")
    assert found["state"] == "descriptive"
    # At $3, $0.30 and $15 a million: 0.12 + 0.06, against 0.015 + 0.0015 + 0.015.
    cost = found["deltas"]["totalCostUsd"]
    assert (cost["baseline"], cost["candidate"]) == pytest.approx((0.18, 0.0315))
    assert found["inputSplit"] == {"fromCalls": -15_000, "fromSize": -15_000}
    assert found["baseline"]["startedAt"] == "2026-12-20T10:00:01.000Z"
    assert "no evidence of a cause" in found["notes"][0]
    assert "a cold cache and the candidate with a warm one" in found["notes"][1]


def test_work_that_moved_to_a_subagent_stays_in_the_totals(logs):
    call = answer("s", 603, (70_000, 0, 0, 0), session="bbbb-2222", isSidechain=True, agentId="a1")
    logs.write(".claude/projects/-work-app/bbbb-2222/subagents/agent-a1.jsonl", [call])
    deltas = compared(logs, "aaaa", "bbbb")["deltas"]
    assert (deltas["input"]["delta"], deltas["totalObservedInput"]["delta"]) == (-30_000, 40_000)


def test_q2_a_model_with_no_price_gives_no_cost_delta(logs):
    write_session(logs, "cccc-3333", 900, [(10, 0, 0, 1)], model="in-house")
    found = compared(logs, "aaaa", "cccc")
    assert not {"costUsd", "totalCostUsd"} & found["deltas"].keys()
    assert "different models" in found["notes"][1]


def test_e8_ids_are_given_only_with_names(logs):
    assert "aaaa" not in json.dumps(compared(logs, "aaaa", "bbbb"))
    assert compared(logs, "aaaa", "bbbb", names=True)["baseline"]["id"] == "aaaa-1111"


def test_an_unknown_session_is_refused(logs):
    with pytest.raises(InputError, match="zzzz"):
        compared(logs, "zzzz", "last")


@pytest.mark.slow
def test_the_command_speaks_of_no_root_and_points_out_a_reversed_pair(logs):
    text = logs.cli("compare", "--sessions", "bbbb", "aaaa", "--no-daemon").stdout
    assert "Baseline: session bbbb-2222, started" in text
    assert "The baseline ran after the candidate" in text
    assert "Root" not in text
