"""What `doctor` says beyond its sources."""

import pytest

from support.logs import answer, claude_path
from support.machine import lines

pytestmark = pytest.mark.slow


def test_each_model_has_the_entry_that_prices_it(machine):
    events = [{"type": "launch", "launch": "L", "agent": "a", "runtime": "sdk"}]
    for model in ("house", "mystery"):
        events.append({"type": "usage", "launch": "L", "model": model, "input": 9, "output": 1})
    machine.configure("prices: {overrides: {house: {input: 1, output: 2}}}")
    machine.cli("ingest", "-", input=lines(events))
    prices = {row["model"]: row["pricedBy"] for row in machine.cli_json("doctor")["prices"]}
    assert prices.pop("mystery") is None and "tsdb.yaml" in prices.pop("house")
    [listed] = prices.values()
    assert "anthropic" in listed and listed in machine.cli("doctor").stdout


def test_only_runtimes_with_logs_have_their_limits_listed(machine):
    assert machine.cli_json("doctor")["runtimeLimits"] == []
    machine.write(".codex/sessions/2026/01/01/rollout-a.jsonl", "")
    [limit] = machine.cli_json("doctor")["runtimeLimits"]
    assert limit["runtime"] == "codex" and limit["neverLogs"] in machine.cli("doctor").stdout


def test_two_projects_with_one_name_are_told_apart_by_folder(machine):
    folders = [machine.home / client / "api" for client in ("a", "b")]
    for number, folder in enumerate(folders):
        (folder / ".git").mkdir(parents=True)
        call = answer(f"p{number}", 0, cwd=str(folder), sessionId=f"p{number}")
        machine.write(claude_path(f"p{number}"), [call])
    projects = {row["folder"]: row["name"] for row in machine.cli_json("doctor")["projects"]}
    names = [projects[str(folder)] for folder in folders]
    rows = machine.cli_json("usage", "--all", "--by", "agent")["rows"]
    assert [{row["agent"]: row["folder"] for row in rows}[name] for name in names] == [
        str(folder) for folder in folders
    ]
