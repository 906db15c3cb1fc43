"""No command hangs, and none that is getting somewhere is cut short."""

import os
import pty
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from unittest.mock import patch

import pytest

from agentteam.core import activity
from agentteam.core.errors import StalledError
from agentteam.core.home import layout, locks
from agentteam.core.home.switch import Switch
from agentteam.daemon.client import address, calls
from agentteam.daemon.client.waiting import Watchdog
from agentteam.daemon.in_process import run_in_process
from agentteam.daemon.ownership import own_state
from support.machine import COMMAND

pytestmark = pytest.mark.slow
STALL = 1


@pytest.fixture
def machine(real_time_machine, monkeypatch):
    """This process is a client of the machine, and gives up after a second."""
    monkeypatch.setattr(locks, "STALL_SECONDS", STALL)
    for name in ("HOME", "AGENTTEAM_HOME"):
        monkeypatch.setenv(name, real_time_machine.env[name])
    return real_time_machine


def in_process(machine, work):
    folder = str(machine.state)
    watchdog = Watchdog(folder)
    return run_in_process(folder, own_state(folder, watchdog), watchdog, work)


def test_a_suspended_daemon_is_named_within_15_seconds(machine):
    pid = machine.cli_json("daemon", "start")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        began = time.monotonic()
        done = machine.cli("usage", status=1)
        assert time.monotonic() - began < 17  # a busy machine is slow to start Python
    finally:
        os.kill(pid, signal.SIGCONT)
    assert f"without progress, waiting for the daemon (process {pid})" in done.stderr
    machine.cli("usage")


@pytest.mark.parametrize("name", [layout.START_LOCK, layout.STATE_LOCK])
def test_a_held_lock_is_named(machine, name):
    with locks.lock(str(machine.state), name), pytest.raises(StalledError, match=name):
        calls.call("usage", b"{}")
    machine.cli("daemon", "start")  # waits for any daemon that was started meanwhile


def test_a_held_lock_ends_no_daemon_and_the_switch_too(machine):
    folder = str(machine.state)
    with locks.lock(folder, layout.STATE_LOCK), pytest.raises(StalledError, match=r"state\.lock"):
        own_state(folder, Watchdog(folder))
    with locks.lock(folder, layout.SWITCH_LOCK), pytest.raises(StalledError, match=r"switch\.lock"):
        Switch.turn(folder, on=True, now=0)


def compute(service, until):
    while time.monotonic() < until:
        pass


def read_logs_in_workers(service, until):
    """The process itself is idle meanwhile, and only its count of bytes moves."""
    with patch.object(type(service), "progress", property(lambda _: (time.monotonic_ns(), 1))):
        time.sleep(until - time.monotonic())


def query_a_slow_server(service, until):
    while time.monotonic() < until:
        with activity.waiting_for("the TSDB"):
            time.sleep(0.3)


def wait_with_a_longer_timeout(service, until):
    with activity.waiting_for("the TSDB", timeout=60):
        time.sleep(until - time.monotonic())


@pytest.mark.parametrize(
    "work", [compute, read_logs_in_workers, query_a_slow_server, wait_with_a_longer_timeout]
)
def test_long_work_that_makes_progress_is_waited_for(machine, work):
    def finish(service):
        work(service, time.monotonic() + 2 * STALL)
        return "finished"

    assert in_process(machine, finish) == "finished"


def test_stalled_work_names_what_it_waits_for(machine):
    released = threading.Event()

    def stall(service):
        with activity.waiting_for("the TSDB at db:8428"):
            released.wait()

    with pytest.raises(StalledError, match="waiting for the TSDB at db:8428"):
        in_process(machine, stall)
    released.set()
    locks.lock(str(machine.state), layout.STATE_LOCK).close()


def test_another_commands_long_import_is_waited_for_and_shown(machine):
    folder, shown = str(machine.state), []
    importing = own_state(folder, Watchdog(folder))
    importing.progress = lambda: (time.monotonic_ns(), 7)
    threading.Timer(2 * STALL, importing.close).start()
    with closing(own_state(folder, Watchdog(folder, lambda done, total: shown.append(total)))):
        assert 7 in shown


def test_a_terminal_shows_a_bar_while_it_waits(machine):
    folder, shown = str(machine.state), b""
    ours, theirs = pty.openpty()
    importing = own_state(folder, Watchdog(folder))
    importing.progress = lambda: (1, 4)
    environment = {**machine.env, "TERM": "xterm"}
    with subprocess.Popen([*COMMAND, "usage"], env=environment, stderr=theirs) as command:
        os.close(theirs)
        with open(ours, "rb", 0) as screen, suppress(OSError):
            with closing(importing):
                while b"25%" not in shown:
                    shown += screen.read(4096)
            while screen.read(4096):
                pass
    assert b"Reading logs" in shown and command.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="namespaces are Linux's")
def test_a_daemon_in_another_namespace_answers_or_is_explained(machine):
    def inside(namespace, *arguments):
        unshare = ["unshare", "--user", "--map-root-user", "--fork", *namespace]
        return subprocess.run(
            [*unshare, *arguments], env=machine.env, capture_output=True, text=True, timeout=30
        )

    pids = ["--pid", "--mount-proc"]
    if inside(pids, "true").returncode:
        pytest.skip("this machine allows no user namespaces")
    pid = machine.cli_json("daemon", "start")["pid"]
    for flags in ([], ["--no-daemon"]):
        assert "No usage" in inside(pids, *COMMAND, "usage", *flags).stdout
    done = inside([*pids, "--net"], *COMMAND, "usage")
    assert done.returncode == 1 and "another container" in done.stderr
    assert address.find(str(machine.state)).pid == pid
    assert inside(pids, *COMMAND, "daemon", "stop").returncode == 0
    assert not locks.is_locked(str(machine.state), layout.DAEMON_LOCK)


def test_a_daemon_whose_pid_cannot_be_seen_is_used(machine, monkeypatch):
    """As in another pid namespace, or after a clock step has changed its start time on macOS."""
    pid = machine.cli_json("daemon", "start")["pid"]
    with monkeypatch.context() as patched:
        patched.setattr(address, "birth_of", lambda pid: None)
        assert b'"totals"' in calls.call("usage", b"{}")
        assert address.find(str(machine.state)).pid == pid
