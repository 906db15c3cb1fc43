"""A command that the daemon runs behaves as if it ran in the caller's own process."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from agentteam.daemon.client.calls import describe_caller
from agentteam.runtimes.environment import SESSION_VARIABLES
from support.machine import COMMAND

pytestmark = pytest.mark.slow


def on_a_terminal(machine, *arguments, columns=80, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment, shown = {**machine.env, "TERM": "xterm", **variables}, b""
    with subprocess.Popen([*COMMAND, *arguments], env=environment, stdout=theirs):
        os.close(theirs)
        with open(ours, "rb", 0) as screen, suppress(OSError):  # Linux ends it with EIO
            while part := screen.read(4096):
                shown += part
    return shown.decode()


@pytest.mark.parametrize("flags", [[], ["--json"], ["--csv"], ["--by", "colour"], ["--since=x"]])
def test_output_and_status_are_those_of_a_local_run(machine, flags):
    flags = ["--until", "2100-01-01", "--since", "2021-01-01", *flags]
    forwarded, local = (
        machine.cli("usage", *flags, *more, status=None) for more in ([], ["--no-daemon"])
    )
    assert forwarded.stdout or forwarded.returncode == 2
    assert (forwarded.returncode, forwarded.stderr) == (local.returncode, local.stderr)
    assert len(forwarded.stdout) == len(local.stdout)  # JSON holds the time at which it was made
    assert "--json" in flags or forwarded.stdout == local.stdout


def test_concurrent_callers_each_get_their_own_zone(machine):
    zones = {"Asia/Kathmandu": "+05:45", ":America/Bogota": "-05:00", "UTC": "+00:00"}

    def offset_in(zone):
        return machine.cli_json("usage", "--by", "hour", env={"TZ": zone})["rows"][0]["hour"][-6:]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(offset_in, [*zones] * 2)) == [*zones.values()] * 2


def test_a_zone_with_no_name_is_refused_only_where_days_depend_on_it(machine):
    assert "--timezone" in machine.cli("usage", env={"TZ": "XYZ-13:07"}, status=2).stderr
    machine.cli("usage", "--timezone", "UTC", env={"TZ": "XYZ-13:07"})
    machine.cli("analyze", env={"TZ": "XYZ-13:07"})


def test_width_and_colour_follow_the_callers_terminal(machine):
    assert "\x1b[" in on_a_terminal(machine, "usage")
    assert "\x1b[" not in machine.cli("usage").stdout
    assert "\x1b[" not in on_a_terminal(machine, "usage", TERM="dumb")
    narrow, wide = (on_a_terminal(machine, "analyze", columns=n, NO_COLOR="1") for n in (70, 160))
    assert "\x1b[" not in narrow
    assert max(map(len, narrow.splitlines())) <= 70 < max(map(len, wide.splitlines()))
    assert '\n  "totals"' in on_a_terminal(machine, "usage", "--json")


def test_text_is_in_the_callers_encoding(machine):
    assert not machine.cli("usage").stdout.isascii()
    assert machine.cli("usage", env={"PYTHONIOENCODING": "ascii"}).stdout.isascii()


def test_an_argument_that_is_not_utf8_is_bad_input(machine):
    assert "UTF-8" in machine.cli("usage", "--agent", "\udcff", status=2).stderr


def test_a_closed_pipe_ends_quietly(machine):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run(
            [*COMMAND, "usage"], env=machine.env, stdout=pipe, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_daemon_is_told_the_folder_and_only_the_variables_that_it_needs(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(SESSION_VARIABLES[0], "t1")
    monkeypatch.delenv("PATH")
    monkeypatch.setenv("OPENAI_API_KEY", "a secret")
    caller = describe_caller(b"{}")
    assert (caller["folder"], caller["variables"]) == (str(tmp_path), {SESSION_VARIABLES[0]: "t1"})
    assert "a secret" not in repr(caller)
