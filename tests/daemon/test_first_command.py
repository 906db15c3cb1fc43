"""The command for which a daemon is started, which it answers without its web server."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from agentteam.core.clock import iso, now
from agentteam.core.limits import MIB
from agentteam.daemon.client import address
from support.logs import answer, claude_path, prompt
from support.machine import COMMAND, lines

pytestmark = pytest.mark.slow
TERMINAL = {
    "is_tty": False,
    "width": 80,
    "colour": False,
    "encoding": "utf-8",
    "zone": "UTC",
    "utc_offset": 0,
}


def recent(name, **fields):
    return answer(name, 0, timestamp=iso(now() - 1000), **fields)


@pytest.fixture
def machine(real_time_machine):
    real_time_machine.write(claude_path(), [recent("a")])
    return real_time_machine


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("arguments", [["usage", "--since", "7d"], ["explain"], ["sessions"]])
def test_a_daemon_that_wakes_answers_before_it_loads_anything_slow(machine, arguments):
    expected = machine.cli(*arguments).stdout
    machine.cli("daemon", "stop")
    request = json.dumps({"arguments": ["token", *arguments], "terminal": TERMINAL})
    message = f"{json.dumps({'environment': {'HOME': str(machine.home)}})}\n{request}".encode()
    ours, theirs = socket.socketpair()
    program = [sys.executable, "-PX", "importtime", "-m", "agentteam.cli.daemon_main"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with ours, theirs, subprocess.Popen(program, env=machine.env, **streams) as daemon:
        ours.sendall(b"%d\n%b" % (len(message), message))
        said = b""
        while expected.encode()[:60] not in said:
            said += ours.recv(MIB)
        daemon.terminate()
        theirs.close()
        while ours.recv(MIB):
            pass
    before = said.partition(expected.encode()[:60])[0].decode()
    loaded = {line.rpartition("|")[2].strip() for line in before.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pydantic", "genai_prices", "uvicorn", "starlette"}


def test_the_answer_and_the_errors_are_those_of_a_running_daemon(machine):
    for arguments in (["usage", "--all", "--csv"], ["usage", "--by", "nothing"], ["usage", "-x"]):
        machine.cli("daemon", "stop")
        first, second = (machine.cli(*arguments, status=None) for _ in range(2))
        assert first.stdout or first.stderr
        assert vars(first) == vars(second)


def test_a_line_written_while_the_daemon_slept_is_counted(machine):
    for number in range(1, 4):
        assert machine.cli_json("usage")["totals"]["input"] == 130 * number
        machine.cli("daemon", "stop")
        machine.write(claude_path(), [recent(f"n{number}")], append=True)


def write_large_history(machine):
    padding = lines([prompt(0, "x" * MIB)])
    for number in range(48):
        session = f"large{number}"
        call = lines([recent(session, session=session)])
        machine.write(claude_path(session), padding.replace('"s1"', f'"{session}"') + call)


def test_spare_workers_serve_the_import_and_the_timelines_and_then_end(machine):
    write_large_history(machine)
    report = machine.cli_json("explain")
    assert (report["sessionCount"], report["totals"]["input"]) == (49, 49 * 130)
    assert "logs_gone" not in {part["id"] for part in report["parts"]}
    daemon = psutil.Process(address.find(str(machine.state)).pid)
    eventually(lambda: not daemon.children())


def test_a_client_whose_new_daemon_is_killed_starts_another(machine):
    write_large_history(machine)
    command = [*COMMAND, "usage", "--json"]
    with subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE) as client:
        eventually(lambda: address.find(str(machine.state)))
        first = address.find(str(machine.state))
        os.kill(first.pid, signal.SIGKILL)
        assert json.loads(client.stdout.read())["totals"]["input"] == 49 * 130


def test_a_failure_after_the_answer_goes_to_the_log(machine):
    """By then the client's descriptor is closed, and its number may be another file's."""
    program = """
from agentteam.cli import daemon_main
from agentteam.daemon import process

def serve(*_, ready, first, **__):
    ready(None)
    first._answer(b"ok")
    raise OSError("the disk is full")

process.serve = serve
daemon_main._main()
"""
    command = [sys.executable, "-Pc", program]
    done = subprocess.run(command, env=machine.env, input=b"1\n?", capture_output=True)
    assert done.stdout == b"\n2\nok"
    assert b"the disk is full" in done.stderr
    assert b"Traceback" not in done.stderr
