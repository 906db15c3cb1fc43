"""X9: `compare --runs`, on Runs that events describe."""

import json
import shlex

import pytest

from agentteam.core.errors import InputError
from agentteam.core.home.keys import Key
from support.machine import lines

DECLARED = {"changedVariable": "rules", "outcome": "success"}


def launch_events(machine, name, rules, calls, *, agent="home", task="Review", first_read=0):
    """Each call has 1,000 tokens beside the rules, and costs $1 a million tokens."""
    fingerprint = Key.load(str(machine.state)).fingerprint
    usage = {"type": "usage", "exposed": True, "model": "m", "input": 1000 + rules, "output": 0}
    events = [
        {"type": "launch", "agent": agent, "runtime": "sdk", "version": "1"},
        {"type": "controls", "workspace": fingerprint("files"), "tools": fingerprint("tools")},
        {"type": "context", "block": "rules", "class": "controllable", "text": "abcd" * rules},
        {"type": "task", "text": task},
        *(usage | {"invocation": f"{name}{n}", "cacheRead": first_read} for n in range(calls)),
        {"type": "exit"},
    ]
    return [event | {"launch": name} for event in events]


@pytest.fixture
def run(machine):
    machine.configure("prices: {overrides: {m: {input: 1, output: 1}}}")
    machine.analyze()

    def run(*arguments, **options):
        machine.now += 60_000
        machine.ingest(*launch_events(machine, *arguments, **options))

    return run


def compared(machine, **request):
    return machine.call("compare-runs", {"agent": "home", "declarations": DECLARED} | request)


def test_the_two_latest_runs_of_an_agent(machine, run):
    run("oldest", 9000, 1)
    run("before", 1000, 4)
    run("after", 500, 2)
    run("elsewhere", 1, 1, agent="other")
    found = compared(machine)
    assert (found["state"], found["reasons"]) == ("comparable", [])
    assert found["headline"] == (
        "Cost went from $0.0080 to $0.0030 (-62%) and input from 8,000 to 3,000 tokens (-62%): "
        "-3,500 from the number of calls (4 to 2) and -1,500 from their size."
    )
    assert found["baseline"]["startedAt"] == "2026-12-20T12:02:00.000Z"
    assert found["candidate"]["fromEvidence"] == ["case", "workspace", "tools", "cacheState"]


def test_a_cold_and_a_warm_run_are_descriptive_and_have_numbers(machine, run):
    run("before", 1000, 1)
    run("after", 500, 1, first_read=900)
    found = compared(machine)
    assert (found["state"], found["deltas"]["input"]["delta"]) == ("descriptive", -500)
    [reason] = found["reasons"]
    assert "cost differs for that reason too" in reason["reason"]


def test_another_task_is_refused_and_the_raw_figures_are_named(machine, run):
    run("before", 1000, 1)
    run("after", 500, 1, task="Test")
    found = compared(machine)
    assert [reason["field"] for reason in found["reasons"]] == ["taskPayload"]
    for ref in (run["runRef"] for run in machine.analyze()["runs"]):
        assert f"analyze --run {ref}" in found["notes"][0]


def test_one_run_is_too_few(machine, run):
    run("only", 1000, 1)
    with pytest.raises(InputError, match="'home' has only one Run"):
        compared(machine)


def test_p3_declared_text_stays_out_of_what_gets_posted(machine, run):
    run("before", 1000, 1)
    run("after", 500, 1)
    declarations = {"case": "CANARY case"}
    assert "CANARY" not in json.dumps(compared(machine, declarations=declarations))
    [reason] = compared(machine, declarations=declarations, names=True)["reasons"]
    assert reason["command"].endswith("--changed-variable rules --case 'CANARY case'")


@pytest.mark.slow
def test_the_command_that_a_refusal_prints_works_as_typed(real_time_machine):
    user = real_time_machine
    user.cli("analyze")
    for name, rules in (("before", 1000), ("after", 500)):
        user.cli("ingest", "-", input=lines(launch_events(user, name, rules, 1)))
    refusal = user.cli("compare", "--runs", "--outcome", "success").stdout
    assert "not_comparable" in refusal
    [command] = [line for line in refusal.splitlines() if line.startswith("agentteam token")]
    assert "Token comparison: comparable" in user.cli(*shlex.split(command)[2:]).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--runs", "r-1"], "a baseline and a candidate"), (["a", "b", "--case", "x"], "--runs")],
)
def test_a_wrong_use_is_refused(real_time_machine, arguments, message):
    assert message in real_time_machine.cli("compare", *arguments, status=2).stderr
