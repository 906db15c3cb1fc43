"""`status` as a person and a script see it."""

import json
import signal
import subprocess

import pytest

from agentteam.core import clock
from support import logs
from support.limits import codex_reading, window
from support.machine import COMMAND
from support.team import log_call

pytestmark = pytest.mark.slow


def test_it_shows_sessions_limits_and_budgets_and_keeps_users_text_as_text(real_time_machine):
    machine, second = real_time_machine, (clock.now() - logs.START) / 1000
    machine.configure("budgets: [{name: monthly, usd: 400, period: month}]")
    machine.write(logs.claude_path(), [logs.prompt(second - 1, "wipe \x1b[2J it")])
    log_call(machine, "a", clock.now(), 100_000)
    ended, running = window(96, 300, second - 60), window(83, 10080, second + 7300)
    reading = codex_reading(second - 600, ended, running)
    machine.write(logs.codex_path(), [*logs.codex_start(second=second - 700), reading])
    shown = " ".join(machine.cli("status", "--no-daemon", env={"COLUMNS": "120"}).stdout.split())
    assert "s1 app 50% of 200k $0.30 $1.20" in shown and "\x1b" not in shown
    assert "Codex 5h n/a has reset 10m ago Codex 7d 83%" in shown and "in 2h 1m" in shown
    assert "setup claude --statusline" in shown and "monthly month $0.30 $400.00" in shown


def test_watch_prints_again_when_a_log_grows_and_ends_quietly(real_time_machine):
    machine, pipe = real_time_machine, subprocess.PIPE
    command = [*COMMAND, "status", "--watch", "--json"]
    with subprocess.Popen(command, env=machine.env, stdout=pipe, stderr=pipe) as watch:
        try:
            assert json.loads(watch.stdout.readline())["sessions"] == []
            log_call(machine, "a", clock.now(), 1000)
            began = clock.now()
            assert any(json.loads(watch.stdout.readline())["sessions"] for _ in range(2))
            assert clock.now() - began < 25_000  # sooner than the redraw that needs no change
        finally:
            watch.send_signal(signal.SIGINT)
        assert (watch.wait(), watch.stderr.read()) == (130, b"")
