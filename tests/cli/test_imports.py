"""Clients, hooks and `run` are quick because of what they do not import."""

import json
import subprocess
import sys

import pytest

from support.machine import COMMAND

pytestmark = pytest.mark.slow
# Every third-party package is slow, and so are these parts of the standard library.
SLOW = {"argparse", "asyncio", "dataclasses", "email", "http", "inspect", "logging", "sqlite3"}
OURS = ("cli", "core", "runtimes", "daemon.client", "collector.launching")


def imported(machine, *arguments, input=""):
    """The modules that Python loads for these arguments, beyond those of an empty program."""

    def modules(*words):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *words],
            env={name: value for name, value in machine.env.items() if name != "AGENTTEAM_HOME"}
            | {"XDG_DATA_HOME": str(machine.home.parent)},
            input=input,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        rows = [line for line in done.stderr.splitlines() if line.startswith("import time:")]
        return {row.rpartition("|")[2].strip() for row in rows}

    return modules(*arguments) - modules("-c", "")


def slow_ones(modules):
    def is_slow(name):
        top, _, rest = name.partition(".")
        if top == "agentteam":
            return not rest.startswith(OURS) and rest not in ("", "daemon", "collector")
        return top in SLOW or top not in sys.stdlib_module_names

    assert "agentteam.core.home.paths" in modules
    allowed = {"psutil"} if sys.platform == "darwin" else set()
    return {name for name in modules if is_slow(name) and name.partition(".")[0] not in allowed}


@pytest.fixture(scope="module", autouse=True)
def state_found_without_a_variable(machine):
    machine.state = machine.home.parent / "agentteam"
    machine.env["AGENTTEAM_HOME"] = str(machine.state)
    machine.cli("daemon", "start")


@pytest.mark.parametrize("arguments", [["usage"], ["analyze", "--json"], ["doctor"]])
def test_a_reports_client_imports_nothing_slow(machine, arguments):
    modules = imported(machine, *COMMAND[1:], *arguments)
    assert not slow_ones(modules)
    assert not modules & {"typing", "subprocess", "pathlib", "threading"}


def test_ingest_imports_nothing_slow(machine):
    event = json.dumps({"type": "launch", "launch": "L", "agent": "a", "runtime": "sdk"})
    assert not slow_ones(imported(machine, *COMMAND[1:], "ingest", "-", input=event))


def test_run_imports_nothing_slow(machine):
    runtime = machine.write("bin/claude", "#!/bin/sh\n")
    runtime.chmod(0o755)
    assert not slow_ones(imported(machine, *COMMAND[1:], "run", "--agent=a", "--", runtime))


def test_the_status_line_imports_nothing_slow(machine):
    installed = ["-EPm", "agentteam.runtimes.claude.statusline", machine.state]
    for command in (installed, [*COMMAND[1:], "statusline"]):
        modules = imported(machine, *command, input=json.dumps({"session_id": "s"}))
        assert not slow_ones(modules)
        assert not modules & {"typing", "subprocess", "pathlib", "threading"}


def test_a_hook_imports_nothing_slow(machine):
    hook = ["-EPm", "agentteam.collector.launching.hook", "claude", machine.state]
    modules = imported(machine, *hook, input=json.dumps({"session_id": "s", "prompt_id": "p"}))
    assert not slow_ones(modules)
    assert "typing" not in modules


@pytest.mark.parametrize("arguments", [["--help"], ["usage", "--help"], ["analyze", "-h"]])
def test_help_loads_typer_and_not_the_service(machine, arguments):
    modules = imported(machine, *COMMAND[1:], *arguments)
    assert "typer" in slow_ones(modules)
    assert not modules & {"pydantic", "rich", "sqlite3"}
