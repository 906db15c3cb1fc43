"""Several installations, and a state folder that changes, under one daemon."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentteam.core import version
from agentteam.core.home import layout
from agentteam.core.home.wake import wake
from agentteam.daemon.client import address
from support.logs import answer, claude_path
from support.machine import COMMAND, lines

pytestmark = pytest.mark.slow
# With no id, the call would count twice if it were sent twice.
CALL = lines(
    [
        {"type": "launch", "launch": "L", "agent": "a", "runtime": "sdk"},
        {"type": "usage", "launch": "L", "input": 1000, "output": 1},
    ]
)


@pytest.fixture
def machine(real_time_machine):
    return real_time_machine


@pytest.fixture
def other(tmp_path):
    """The variables under which commands run from a second copy of the product."""
    packages = Path(version.__file__).parent.parent
    shutil.copytree(packages, tmp_path / "other" / "agentteam")
    return {"PYTHONPATH": str(tmp_path / "other")}


def total(machine, **options):
    return machine.cli_json("usage", "--all", **options)["totals"]["input"]


def daemon_of(machine):
    return address.find(str(machine.state))


def test_two_installations_share_one_daemon(machine, other):
    def ingest(number):
        machine.cli("ingest", "-", input=CALL, env=other if number % 2 else None)

    machine.cli("daemon", "start", env=other)
    first = daemon_of(machine)
    assert first.stamp["packages"].startswith(other["PYTHONPATH"])
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(ingest, range(12)))
    assert total(machine) == total(machine, env=other) == 12_000
    assert daemon_of(machine) == first


def test_the_later_release_serves_both_until_it_is_removed(machine, other):
    Path(other["PYTHONPATH"], "agentteam/core/version.py").write_text('VERSION = "10.0.0"\n')
    machine.cli("daemon", "start")
    assert machine.cli_json("doctor", env=other)["version"] == "10.0.0"
    assert machine.cli_json("doctor")["version"] == "10.0.0"
    shutil.rmtree(other["PYTHONPATH"])
    assert machine.cli_json("doctor")["version"] == version.VERSION


def test_events_count_once_while_another_client_keeps_stopping_the_daemon(machine):
    """Release 0.1.0's client stops any daemon but its own, with SIGTERM."""
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(machine.cli, "ingest", "-", input=CALL) for _ in range(12)]
        for call in calls[:9:2]:
            call.result()
            if running := daemon_of(machine):
                os.kill(running.pid, signal.SIGTERM)
        for call in calls:
            call.result()
    assert total(machine) == 12_000


@pytest.mark.parametrize("replaced", ["folder", "databases"])
def test_a_backup_restored_under_a_running_daemon_takes_new_events(machine, replaced, tmp_path):
    machine.cli("ingest", "-", "--no-daemon", input=CALL)
    backup = shutil.copytree(machine.state, tmp_path / "backup")
    machine.cli("daemon", "start")
    first = daemon_of(machine)
    if replaced == "folder":
        shutil.copy(machine.state / layout.DAEMON_ADDRESS, backup)
        machine.state.rename(tmp_path / "old")
        backup.rename(machine.state)
    else:
        for path in machine.state.glob("*.sqlite*"):
            path.unlink()
        for path in backup.glob("*.sqlite*"):
            path.rename(machine.state / path.name)
    machine.cli("ingest", "-", input=CALL)
    machine.cli("daemon", "stop")
    assert not first.is_alive()
    assert total(machine) == 2000


def test_a_hook_wakes_a_daemon_that_holds_none_of_its_pipes(machine):
    log = machine.write(claude_path(), [answer("a", 0)])
    reading, writing = os.pipe()
    code = "import sys; from agentteam.core.home.wake import wake; wake(sys.argv[1])"
    environment = {name: value for name, value in machine.env.items() if name != "AGENTTEAM_HOME"}
    done = subprocess.run(
        [sys.executable, "-Pc", code, machine.state],
        env=environment,
        capture_output=True,
        pass_fds=[writing],
        timeout=30,
    )
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert (done.stdout, done.stderr, pipe.read()) == (b"", b"", b"")
    deadline = time.monotonic() + 60
    while not daemon_of(machine):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    machine.cli("daemon", "stop")  # it ends its first pass first
    log.unlink()
    assert total(machine) == 130


def test_hooks_do_not_keep_starting_a_daemon_that_fails(machine, monkeypatch):
    started = []
    monkeypatch.setattr(os, "posix_spawn", lambda *arguments, **options: started.append(arguments))
    for _ in range(3):
        wake(str(machine.state))
    wake("/dev/null/unusable")
    assert len(started) == 1


def test_a_woken_daemon_keeps_the_settings_that_the_state_last_had(machine, monkeypatch):
    settings = machine.write("team.yaml", "host: desk")
    machine.cli("usage", "--no-daemon", env={"AGENTTEAM_CONFIG": "team.yaml"})
    started = []
    monkeypatch.setattr(os, "posix_spawn", lambda *given, **options: started.append(given[2]))
    (machine.state / layout.LAST_SETTINGS).rename(machine.home / "aside")
    wake(str(machine.state))  # as after an upgrade, when they are not known yet
    (machine.home / "aside").rename(machine.state / layout.LAST_SETTINGS)
    wake(str(machine.state))
    assert [variables["AGENTTEAM_CONFIG"] for variables in started] == [str(settings)]


def test_a_daemon_without_the_tsdb_password_gives_way_to_a_caller_with_it(machine):
    machine.configure("auth: {tokenEnv: TSDB_TOKEN}")
    callers = ({}, {"TSDB_TOKEN": "t"}, {})
    first, second, third = (machine.cli_json("daemon", "start", env=env)["pid"] for env in callers)
    assert first != second == third


def test_xdg_data_home_starts_no_second_state(machine):
    def doctor(**variables):
        done = machine.cli(
            "doctor", "--json", "--no-daemon", env={"AGENTTEAM_HOME": "", **variables}
        )
        return json.loads(done.stdout)["home"], done.stderr

    data = machine.home / "data"
    default, _ = doctor()
    assert doctor(XDG_DATA_HOME=str(data)) == (default, "")
    shutil.move(default, data / "agentteam")  # where release 0.1.0 would have put it
    assert doctor(XDG_DATA_HOME=str(data)) == (str(data / "agentteam"), "")
    assert doctor() == (default, "")
    used, message = doctor(XDG_DATA_HOME=str(data))
    assert used == str(data / "agentteam") and used in message and default in message


@pytest.mark.parametrize("command", ["usage", "run", "--help"])
def test_native_windows_gets_a_message(machine, command):
    """A stand-in: the platform has Windows' name, and lacks fcntl."""
    code = (
        "import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None;"
        "from agentteam.cli.main import main; sys.exit(main())"
    )
    done = subprocess.run(
        [COMMAND[0], "-Pc", code, "token", command], env=machine.env, capture_output=True, text=True
    )
    assert done.returncode == 1 and done.stderr.startswith("agentteam: native Windows")
