"""The spool stays bounded when nothing collects it, and processes are told apart."""

import os
import subprocess
import sys

import psutil

from agentteam.core.clock import now
from agentteam.core.home import spool
from agentteam.core.processes import birth_of, describe
from agentteam.runtimes.launch import hook_command
from support.spooled import spooled

USAGE = {"type": "usage", "launch": "L", "input": 1, "output": 1}


def test_old_ties_give_way_but_usage_is_never_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "FILE_LIMIT", 50)
    spool.append(str(tmp_path), USAGE)
    for turn in range(3000):
        spool.append(
            str(tmp_path), {"type": "tie", "launch": "L", "session": "s", "turn": str(turn)}
        )

    oldest, *_, newest = events = spooled(tmp_path)
    assert len(events) < 1500  # one writer in 64 trims
    assert (oldest.input, newest.turn) == (1, "2999")


def test_a_spool_full_of_usage_refuses_until_it_is_collected(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "FILE_LIMIT", 50)
    kept = [spool.append(str(tmp_path), USAGE) for _ in range(1500)]
    assert kept == sorted(kept, reverse=True)
    assert len(spooled(tmp_path)) == sum(kept) < len(kept)

    for file in tmp_path.glob("spool/*"):
        file.unlink()
    assert spool.append(str(tmp_path), USAGE)


def test_a_process_has_its_start_time_and_a_birth_only_while_it_runs():
    before = now()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        process = describe(child.pid)
        assert process.parent == os.getpid()
        assert before - 20 <= process.started_at <= now()
        assert birth_of(child.pid) == process.birth != birth_of(os.getppid())
    assert birth_of(child.pid) is None


def test_a_clock_step_on_a_stand_in_for_macos_changes_no_birth(monkeypatch):
    """As on macOS, psutil's public start time here moves with the boot time."""
    monkeypatch.setattr(sys, "platform", "darwin")
    before = describe(os.getpid())
    reported = psutil._psplatform.Process.create_time

    def stepped(process, monotonic=False):
        return reported(process, monotonic) + (0 if monotonic else 3600)

    monkeypatch.setattr(psutil._psplatform.Process, "create_time", stepped)
    after = describe(os.getpid())
    assert after.started_at != before.started_at
    assert after.birth == before.birth


def test_r2_a_hook_that_no_runtime_started_records_nothing(machine):
    command = hook_command.arguments("kimi", str(machine.state))
    payload = b'{"session_id": "s", "agent_id": "main", "turn_id": 0}'
    subprocess.run(command, input=payload, env=machine.environment, check=True)
    assert spooled(machine.state) == []
