"""What a hook does besides tying a turn, and how a command finds its own launch."""

import shlex
import sys

import pytest

from agentteam.core.model.events import ExitEvent
from agentteam.runtimes.launch import hook_command, waking
from support.live import wait_for
from support.spooled import spooled

pytestmark = pytest.mark.slow
PRINT_LAUNCH = shlex.join(
    [
        sys.executable,
        "-Pc",
        "from agentteam.runtimes.launch import caller; print(caller.launch_id())",
    ]
)


def hook(machine, runtime="claude"):
    payload = '{"session_id": "s", "prompt_id": "p"}'
    return f"echo '{payload}' | {hook_command.shell_command(runtime, str(machine.state))}"


def test_a_launch_that_only_hooks_saw_has_its_exit_recorded_once(machine):
    machine.runtime("claude", "; ".join([hook(machine)] * 3))
    assert machine.call("claude").stdout == ""

    wait_for(lambda: not list(machine.state.glob("spool/*.watched")))
    events = spooled(machine.state)
    assert [isinstance(event, ExitEvent) for event in events] == [False] * 6 + [True]
    assert len({event.launch for event in events}) == 1


def test_a_hook_starts_the_daemon(machine):
    del machine.environment[waking.NO_DAEMON]
    machine.runtime("claude", hook(machine))
    try:
        machine.call("claude")  # which returns only if the daemon holds none of its pipes
        wait_for((machine.state / "daemon.json").exists)
        wait_for(lambda: not list(machine.state.glob("spool/*.jsonl")))
    finally:
        machine.token("daemon", "stop")


@pytest.mark.parametrize("refusal", ["run --no-daemon", "uninstall"])
def test_a_hook_starts_no_daemon_against_the_users_wish(machine, refusal):
    del machine.environment[waking.NO_DAEMON]
    machine.runtime("claude", hook(machine))
    if refusal == "uninstall":
        machine.state.mkdir()
        machine.token("uninstall")
        machine.call("claude")
    else:
        machine.token("run", "--no-daemon", "--", "claude")

    assert "s" in [getattr(event, "session", None) for event in spooled(machine.state)]
    assert not (machine.state / "daemon.log").exists()


def test_a_command_finds_its_innermost_launch(machine):
    machine.runtime("claude", f"{PRINT_LAUNCH}; codex")
    machine.runtime("codex", f"{hook(machine, 'codex')}; {PRINT_LAUNCH}")
    printed = machine.token("run", "--", "claude").stdout.decode().split()

    started = [event for event in spooled(machine.state) if hasattr(event, "runtime")]
    assert [event.runtime for event in started] == ["claude", "codex"]
    assert printed == [event.launch for event in started]
