"""`analyze --export` and `compare`, as a user runs them."""

import json
import re

import pytest

from agentteam.core import limits
from agentteam.core.estimator import estimate_tokens
from support.analyses import exported
from support.machine import lines

DECLARE = (
    *("--case", "CANARY case", "--workspace", "CANARY revision", "--tools", "CANARY tools"),
    *("--changed-variable", "platform.agentteam.exec", "--cache-state", "cold"),
    *("--outcome", "success"),
)
HERE = "--no-daemon"

pytestmark = pytest.mark.slow


def call(launch, number, tokens):
    return {
        "type": "usage",
        "launch": launch,
        "invocation": f"{launch}-{number}",
        "exposed": True,
        "model": "CANARY-model",
        "input": tokens,
        "cacheRead": 100,
        "output": 40,
    }


def launch_events(launch, block_tokens, task="CANARY task", attachments=0):
    """Two calls, each of 1,000 tokens and the block."""
    block = {"block": "platform.agentteam.exec", "class": "controllable"}
    return lines(
        [
            {"type": "launch", "launch": launch, "agent": "CANARY-agent"}
            | {"runtime": "CANARY-runtime", "version": "CANARY-1"},
            {"type": "context", "launch": launch, **block, "text": "abcd" * block_tokens},
            {"type": "task", "launch": launch, "text": task, "attachments": attachments},
            *(call(launch, number, 1000 + block_tokens) for number in (1, 2)),
        ]
    )


@pytest.fixture
def user(real_time_machine):
    real_time_machine.cli("analyze", HERE)
    return real_time_machine


def export_run(user, name, *arguments, **options):
    user.cli("ingest", "-", HERE, input=launch_events(f"CANARY-{name}", *arguments, **options))
    user.cli("analyze", "--run", "last", "--export", name, *DECLARE, HERE)
    return (user.home / name).read_bytes()


def test_a_controlled_pair_across_daemons(user):
    """T1, X2 and X5: every command here is a service of its own, with new refs."""
    assert b"CANARY" not in export_run(user, "before", 500) + export_run(user, "after", 100)
    found = user.cli_json("compare", "before", "after")
    assert (found["schema"], found["state"]) == ("agentteam-token-comparison/v2", "comparable")
    expected = {"baseline": 3000, "candidate": 2200, "delta": -800, "ratio": 2200 / 3000}
    assert found["deltas"]["input"].items() >= expected.items()
    row = found["ledger"]["blocks"][0]
    saved = 2 * (estimate_tokens("abcd" * 500) - estimate_tokens("abcd" * 100))
    assert (row["id"], row["exposure"]["delta"]) == ("platform.agentteam.exec", -saved)

    export_run(user, "other", 100, task="another task")
    assert user.cli_json("compare", "before", "other")["state"] == "not_comparable"
    export_run(user, "attached", 100, attachments=1)
    assert user.cli_json("compare", "before", "attached")["state"] == "descriptive"


def test_p4_an_export_is_unchanged_after_its_run_grows(user):
    first = export_run(user, "first", 500)
    events = [call("CANARY-first", 3, 7), {"type": "exit", "launch": "CANARY-first"}]
    user.cli("ingest", "-", HERE, input=lines([events[0] | {"cacheRead": 0}, events[1]]))
    refusal = user.cli("analyze", "--run", "last", "--export", "first", HERE, status=2)
    assert "never overwrites" in refusal.stderr
    user.cli("analyze", "--run", "last", "--export", "grown", *DECLARE, HERE)
    assert (user.home / "first").read_bytes() == first
    found = user.cli_json("compare", "first", "grown")
    assert [reason["code"] for reason in found["reasons"]] == ["same_launch"]
    assert (found["deltas"]["input"]["delta"], found["candidate"]["runState"]) == (7, "ended")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--case", "x"], "--run"),
        (["--agent", "a", "--outcome", "unknown"], "--run"),
        (["--run", "last", "--workspace", ""], "--workspace is empty"),
        (["--run", "last", "--changed-variable", "a b"], "--changed-variable must be one"),
        (["--run", "last", "--changed-variable", "a", "--changed-variable", "b"], "twice"),
        (["--export", "missing/report.json"], "no folder missing"),
        (["--export", ""], "name of a file"),
    ],
)
def test_x4_a_bad_request_is_refused_before_anything_changes(real_time_machine, arguments, message):
    assert message in real_time_machine.cli("analyze", *arguments, HERE, status=2).stderr
    assert not real_time_machine.state.exists()


def test_a_window_with_no_data_exports_nulls(user):
    user.cli("analyze", "--export", "empty.json", HERE)
    assert (
        json.loads((user.home / "empty.json").read_text())["summary"]["totalObservedInput"] is None
    )
    found = user.cli_json("compare", "empty.json", "empty.json")
    assert (found["state"], found["deltas"], found["ledger"]["state"]) == (
        "descriptive",
        {},
        "no_data",
    )


def test_names_show_in_the_table_on_the_machine_that_hashed_them(user):
    user.cli("ingest", "-", HERE, input=launch_events("L1", 5))
    declare = ["--changed-variable", "mcp.CANARY-server"]
    user.cli("analyze", "--run", "last", "--export", "a", *declare, HERE)
    assert "mcp.CANARY-server" in user.cli("compare", "a", "a").stdout
    assert "mcp.CANARY-server" in user.cli("compare", "a", "a", "--markdown", "--names").stdout
    for option in ("--markdown", "--json", "--no-names"):
        assert re.search("mcp.#[0-9a-f]{12}", shown := user.cli("compare", "a", "a", option).stdout)
        assert "CANARY" not in shown


def test_compare_needs_no_state_and_makes_none(real_time_machine):
    user = real_time_machine
    user.write("a.json", exported())
    done = user.cli("compare", "a.json", "-", input=exported(case="other").decode())
    assert "not_comparable" in done.stdout
    assert [path.name for path in user.home.parent.rglob("*")] == ["home", "a.json"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("big", "larger than 1 MiB"), ("gone", "No such file"), (".", "directory")],
)
def test_x8_a_refused_file_gives_status_2(real_time_machine, name, message):
    real_time_machine.write("a.json", exported())
    real_time_machine.write("big", exported().ljust(limits.ARTIFACT_BYTES + 1))
    done = real_time_machine.cli("compare", "a.json", name, status=2)
    assert (done.stdout, message in done.stderr) == ("", True)
