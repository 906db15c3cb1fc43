"""A controlled comparison of real launches (T1 to T3, X2 to X10)."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from agentteam.core.estimator import estimate_tokens
from support.live import AGENTTEAM, expect_runs, served
from support.runtimes import only

DECLARED = [
    *("--case", "review", "--changed-variable", "instructions.project"),
    *("--workspace", "abc123", "--tools", "default"),
    *("--cache-state", "cold", "--outcome", "success"),
]
RULE = "Keep every module small and its names plain.".ljust(79) + "\n"


@only("claude")
def test_a_shorter_instruction_file_compares_across_a_daemon_restart(box, runtime):
    def sample(name, rules, prompt):
        box.write("project/CLAUDE.md", RULE * rules + "That is all.")
        job = box.provider.job(runtime.shell())
        box.run(runtime.headless(prompt))  # it names no job, so the provider takes the latest
        expect_runs(box, *box.provider.jobs)
        box.token("analyze", "--run", "last", *DECLARED, "--export", f"../{name}.json")
        return job

    def compared_with(name):
        return json.loads(box.token("compare", "../long.json", f"../{name}.json", "--json").stdout)

    long = sample("long", 110, "Review the notes")
    box.token("daemon", "stop")
    short = sample("short", 10, "Review the notes")

    comparison = compared_with("short")
    assert (comparison["state"], comparison["reasons"]) == ("comparable", [])
    deltas = comparison["deltas"]
    assert deltas["input"]["delta"] == served(short)[0] - served(long)[0]
    assert deltas["invocations"]["delta"] == 0
    changed = {
        row["id"]: (row["materialized"]["delta"], row["exposure"]["delta"])
        for row in comparison["ledger"]["blocks"]
        if row["exposure"]["delta"]
    }
    size = -estimate_tokens(RULE * 100, short.served()[0].request["model"])
    materialized, exposure = changed.pop("instructions.project")
    assert (materialized, exposure, changed) == (pytest.approx(size, abs=1), 2 * materialized, {})

    sample("other", 10, "Review the tests")
    assert compared_with("other")["state"] == "not_comparable"

    box.write("project/notes.txt", "Some notes.\n")
    sample("attached", 10, "Review @notes.txt")
    assert compared_with("attached")["state"] == "descriptive"


COMPARE = "compare", "--runs", "--changed-variable", "CLAUDE.md", "--outcome", "success"
TASK = "Explain how this project is laid out. Change nothing."


def commit(box):
    box.call("git", "add", "--all")
    box.call("git", "-c", "user.name=Test", "-c", "user.email=t@example.invalid", "commit", "-m.")


def documented_experiment():
    """The shell block with which the manual introduces `compare --runs`."""
    manual = (Path(__file__).parents[2] / "docs/comparing.md").read_text()
    return re.search(r"```sh\n(.*?)```", manual, re.S)[1]


@only("claude")
def test_the_documented_experiment_as_typed(box, runtime):
    def run(task=TASK, *, cached=True, command="true"):
        box.provider.job(replace(runtime.shell(command), cached=cached))
        box.run(runtime.headless(task))

    def compared():
        found = json.loads(box.token(*COMPARE, "--json").stdout)
        return found["state"], [f"{why['field']}:{why['code']}" for why in found["reasons"]], found

    box.write("project/CLAUDE.md", RULE * 110)
    box.write("project/main.py", "print(1)\n")
    commit(box)
    box.environment["PATH"] += f":{Path(AGENTTEAM[0]).parent}"
    job = box.provider.job()  # it answers both Runs, with one call each
    printed = box.call("bash", "-ec", documented_experiment()).stdout
    before, after = (call.input for call in job.served())
    assert "Token comparison: comparable" in printed
    assert f"input from {before:,} to {after:,} tokens" in " ".join(printed.split())
    assert "Cost went from" in printed

    box.write("project/CLAUDE.md", RULE * 5)
    commit(box)
    run(cached=False)
    state, reasons, found = compared()
    assert (state, reasons) == ("descriptive", ["cacheState:measured_difference"])
    assert {"input", "output", "totalCostUsd"} <= found["deltas"].keys()

    box.write("project/CLAUDE.md", RULE * 3)
    box.write("project/.claude/rules/tests.md", RULE)
    run(cached=False)
    assert compared()[:2] == ("not_comparable", ["build:other_block_differs"])

    run("Explain the tests.", cached=False, command="echo 'print(2)' > main.py")
    assert compared()[:2] == ("not_comparable", ["taskPayload:differs"]), "its edit came later"

    run("Explain the tests.", cached=False)
    assert compared()[:2] == ("not_comparable", ["workspace:differs"])


@only("codex", "opencode", "kimi")
def test_every_runtime_records_its_workspace_and_tools(box, runtime):
    for rules in (110, 10):
        box.write("project/AGENTS.md", RULE * rules)
        box.provider.job()
        box.run(runtime.headless(TASK))
    expect_runs(box, *box.provider.jobs)
    declared = "--changed-variable", "AGENTS.md", "--outcome", "success"
    found = json.loads(box.token("compare", "--runs", *declared, "--json").stdout)
    assert (found["state"], found["reasons"]) == ("comparable", [])
