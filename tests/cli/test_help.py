"""Help, usage errors and completion."""

import os
import subprocess
import sys

import pytest

from agentteam.cli import app, main
from agentteam.cli.commands import COMMANDS, DEFAULT_COMMAND


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_an_example(command, capfd):
    assert app.run_here(["token", "--help"]) == 0
    assert f"\n  {command}  " in capfd.readouterr().out
    assert app.run_here(["token", command, "-h"]) == 0
    options, _, example = capfd.readouterr().out.partition("example:")
    assert "--no-daemon" in options and "agentteam token" in example


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("usgae", "Did you mean 'usage'"),
        ("usage --time UTC", "--time"),
        ("usage --json --csv", "--json cannot be used with --csv"),
        ("analyze --run last --case a --case b", "--case is given twice"),
        ("run --colour -- true", "--colour"),
        ("run --runtime vim -- true", "'vim' is not one of"),
        ("run --agent", "--agent"),
        ("erase some", "some"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_named_on_stderr_with_status_2(machine, arguments, message):
    done = machine.cli(*arguments.split(), status=2)
    assert message in done.stderr and not done.stdout


def test_plain_token_runs_the_default_command(monkeypatch):
    monkeypatch.setitem(COMMANDS, DEFAULT_COMMAND, COMMANDS["usage"])
    for flags in ([], ["--since", "7d"]):
        assert main._with_default_command(["token", *flags]) == ["token", DEFAULT_COMMAND, *flags]
    for arguments in (["token", "--help"], ["token", "--version"], ["token", "usage"], []):
        assert main._with_default_command(arguments) == arguments


def test_version(machine):
    assert machine.cli("--version").stdout.startswith("agentteam-token 0.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("usage --ti", "--timezone"),
        ("doc", "doctor"),
        ("setup cl", "claude"),
        ("erase d", "detail"),
    ],
)
def test_bash_completes_commands_flags_and_choices(machine, typed, offered):
    words = ["agentteam", "token", *typed.split()]
    probe = f"COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1};"
    probe += '_agentteam_completion agentteam; echo "${COMPREPLY[@]}"'
    done = subprocess.run(
        ["bash"],
        input=machine.cli("completion", "bash").stdout + probe,
        env={**machine.env, "PATH": f"{os.path.dirname(sys.executable)}:/usr/bin:/bin"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [offered], done.stderr
