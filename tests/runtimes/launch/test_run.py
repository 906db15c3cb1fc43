"""`run` is transparent, and keeps to the rules of the switch."""

import json
import os
import signal
import sys

import pytest

from agentteam.core.home.switch import Switch
from agentteam.core.model.events import ExitEvent, GaugeEvent
from agentteam.runtimes.registry import RUNTIMES
from support.live import wait_for
from support.spooled import spooled

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_bytes_arguments_and_exit_status_are_the_runtimes(machine, runtime):
    machine.program(runtime, 'cat; printf "<%s>" "$@" >&2; exit 7')
    data = bytes(range(256)) * 1000
    words = ["--agent", "two words", "", "--no-daemon", "--", "$HOME"]
    result = machine.token("run", "--no-daemon", "--", runtime, *words, input=data)

    assert (result.returncode, result.stdout) == (7, data)
    assert result.stderr.endswith("".join(f"<{word}>" for word in words))
    launch = spooled(machine.state)[0]
    assert (launch.runtime, launch.agent, launch.cwd) == (runtime, None, str(machine.home))


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGPIPE", "SIGKILL"])
@pytest.mark.parametrize("command", ["claude", "kimi acp"])
def test_a_signal_reaches_the_runtime_itself(machine, command, name):
    machine.program(command.split()[0], "echo $$; exec sleep 60")
    with machine.start("run", "--", *command.split()) as process:
        assert int(process.stdout.readline()) == process.pid == spooled(machine.state)[0].pid
        process.send_signal(signal.Signals[name])
        assert process.stdout.read() == b""
        assert process.wait() == -signal.Signals[name]


def test_the_runtime_has_the_terminal_and_no_child_that_it_did_not_start(machine):
    check = "import os; assert os.isatty(0) and os.isatty(1); os.wait()"
    machine.program("codex", f"exec {sys.executable} -c '{check}'")
    ours, theirs = os.openpty()
    with machine.start("run", "--", "codex", stdin=theirs, stdout=theirs) as process:
        assert b"ChildProcessError" in process.stderr.read()
    os.close(ours)
    os.close(theirs)


def test_u6_the_acp_relay_changes_no_byte_and_keeps_only_the_gauge(machine):
    def update(**fields):
        return json.dumps({"params": {"update": {"sessionUpdate": "usage_update", **fields}}})

    machine.program("opencode", "exec cat")
    lines = [
        json.dumps({"text": "CANARY " * 50_000, "quoting": "usage_update"}),
        update(used=940, size=200_000, note="CANARY"),
        update(used="CANARY", size=1),
        '"usage_update" \udcff and no line break',
    ]
    data = "\r\n".join(lines).encode(errors="surrogateescape")

    assert machine.token("run", "--", "opencode", "acp", input=data).stdout == data
    gauges = [event for event in spooled(machine.state) if isinstance(event, GaugeEvent)]
    assert [(gauge.used, gauge.size) for gauge in gauges] == [(940, 200_000)]


def test_q7_a_persons_run_turns_detail_on_and_says_so_once(machine):
    machine.program("claude", "")
    assert "is now on" in machine.token("run", "--", "claude").stderr
    assert Switch.read(str(machine.state)).on
    assert machine.token("run", "--", "claude").stderr == ""


def test_q7_an_explicit_off_stays_and_the_warning_comes_first(machine):
    Switch.turn(str(machine.state), on=False, now=1)
    machine.program("claude", "echo started >&2")
    warning, started = machine.token("run", "--", "claude").stderr.splitlines()

    assert ("no Run will be kept" in warning, started) == (True, "started")
    assert not Switch.read(str(machine.state)).on


@pytest.mark.parametrize("arguments", [("run", "--", "claude"), ("setup", "claude")])
def test_q4_an_agent_cannot_turn_detail_on(machine, arguments):
    machine.program("claude", "")
    machine.environment["CODEX_THREAD_ID"] = "t"
    assert "an agent cannot" in machine.token(*arguments).stderr
    assert not Switch.read(str(machine.state)).on


def test_q4_whatever_run_starts_is_an_agent(machine):
    result = machine.token("run", "--", "sh", "-c", "echo $AGENTTEAM_LAUNCH")
    assert result.stdout.strip()
    assert "--runtime" in result.stderr
    assert spooled(machine.state) == []


def test_an_inherited_launch_id_is_replaced(machine):
    machine.program("claude", "")
    machine.environment["AGENTTEAM_LAUNCH"] = f"claude {os.getpid()} x inherited"
    machine.token("run", "--", "claude")
    assert spooled(machine.state)[0].launch != "inherited"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give the command"),
        (["--"], 2, "give the command"),
        (["--agent", " ", "--", "claude"], 2, "--agent"),
        (["--agent", "n" * 201, "--", "claude"], 2, "--agent"),
        (["--", "claude"], 127, "not found"),
    ],
)
def test_bad_input_records_nothing(machine, arguments, status, message):
    result = machine.token("run", *arguments)
    assert (result.returncode, message in result.stderr) == (status, True)
    assert spooled(machine.state) == []


def test_p7_settings_that_cannot_be_read_are_left_to_the_runtime(machine):
    machine.program("codex", 'echo "$@"')
    (machine.home / ".codex").mkdir()
    (machine.home / ".codex/config.toml").write_text("notify = [")
    result = machine.token("run", "--", "codex", "exec")

    assert (result.returncode, result.stdout) == (0, b"exec\n")
    assert "may lack figures" in result.stderr
    wait_for(lambda: isinstance(spooled(machine.state)[-1], ExitEvent))
