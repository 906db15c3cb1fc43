"""The daemon and the command line, as real processes."""

import http.client
import json
import os
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from agentteam.core.clock import iso, now
from agentteam.core.home.switch import Switch
from agentteam.daemon.client import address
from support.logs import answer, claude_path
from support.machine import COMMAND, lines

pytestmark = pytest.mark.slow
EVENTS = lines(
    [
        {"type": "launch", "launch": "L1", "agent": "reviewer", "runtime": "opencode"},
        {"type": "usage", "launch": "L1", "invocation": "p1", "input": 900, "output": 40},
    ]
)


@pytest.fixture
def machine(real_time_machine):
    real_time_machine.write(claude_path(), [recent("a")])
    return real_time_machine


def recent(name):
    return answer(name, 0, timestamp=iso(now() - 1000))


def total(machine, *flags, **options):
    return machine.cli_json("usage", "--all", *flags, **options)["totals"]["input"]


def daemon_of(machine):
    return address.find(str(machine.state))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def post(machine, path, body=b"{}", **headers):
    token = (machine.state / "daemon.token").read_text().strip()
    connection = http.client.HTTPConnection("127.0.0.1", daemon_of(machine).port, timeout=60)
    connection.request("POST", path, body, {"Authorization": f"Bearer {token}", **headers})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_a_report_starts_the_daemon_and_is_never_stale(machine):
    assert machine.cli("daemon", "status", status=1).stdout == "not running\n"
    assert total(machine) == 130
    machine.write(claude_path(), [recent("b")], append=True)
    assert total(machine) == total(machine, "--no-daemon") == 260
    machine.write("other/projects/p/s.jsonl", [recent("c")])
    assert total(machine, env={"CLAUDE_CONFIG_DIR": "other"}) == 390
    assert machine.cli_json("daemon", "status")["pid"] == daemon_of(machine).pid
    machine.cli("daemon", "stop")
    assert daemon_of(machine) is None


def test_it_collects_by_itself_so_totals_outlive_a_clean_up(machine):
    assert total(machine) == 130
    path = machine.write(claude_path("s2"), [recent("b")])

    def stored():
        with sqlite3.connect(f"file:{machine.state}/state.sqlite?mode=ro", uri=True) as db:
            return db.execute("SELECT total(size) FROM pages").fetchone() == (2,)

    eventually(stored)
    path.unlink()
    assert total(machine) == 260


def test_twenty_commands_and_launches_at_once_share_one_daemon(machine):
    runtime = machine.write("bin/claude", "#!/bin/sh\necho ran\n")
    runtime.chmod(0o755)
    Switch.turn(str(machine.state), on=True, now=now())

    def work(number):
        if number % 4 == 0:
            assert machine.cli("run", "--agent", f"a{number}", "--", runtime).stdout == "ran\n"
        elif number % 4 == 1:
            machine.cli("ingest", "-", input=EVENTS.replace("p1", f"p{number}"))
        else:
            assert total(machine, *["--no-daemon"] * (number % 4 == 2)) % 900 == 130
        return daemon_of(machine)

    with ThreadPoolExecutor(20) as pool:
        daemons = {seen.pid for seen in pool.map(work, range(20)) if seen}
    assert daemons == {daemon_of(machine).pid}
    assert total(machine) == 130 + 5 * 900
    launched = sorted(run["agent"] for run in machine.cli_json("analyze")["runs"])
    assert launched == ["a0", "a12", "a16", "a4", "a8", "reviewer"]


@pytest.mark.parametrize("fate", ["killed", "outdated"])
def test_a_dead_or_outdated_daemon_is_replaced_unasked(machine, fate):
    total(machine)
    first = daemon_of(machine)
    if fate == "killed":
        os.kill(first.pid, signal.SIGKILL)
    else:
        address.publish(str(machine.state), first._replace(stamp="an earlier release"))
    assert total(machine) == 130
    assert not first.is_alive() and daemon_of(machine).pid != first.pid


def test_the_api_is_on_loopback_behind_the_token_and_closed_to_other_origins(machine):
    machine.cli("analyze")
    listening = [
        c.laddr.ip
        for c in psutil.Process(daemon_of(machine).pid).net_connections()
        if c.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    assert (machine.state / "daemon.token").stat().st_mode & 0o077 == 0
    for status, headers in (
        (401, {"Authorization": "Bearer wrong"}),
        (401, {"Authorization": ""}),
        (403, {"Host": "example.com"}),
        (403, {"Origin": "http://example.com"}),
        (403, {"Origin": "http://127.0.0.1:1"}),
        (413, {"Content-Length": str(1 << 30)}),
    ):
        assert post(machine, "/v1/events", EVENTS, **headers)[0] == status
    assert total(machine) == 130
    status, body = post(machine, "/v1/events", EVENTS + '{"type":"exit"}')
    assert status == 400 and "line 3" in body["error"] and "launch" in body["error"]
    assert post(machine, "/v1/events", EVENTS) == (
        200,
        {"accepted": 2, "repeated": 0, "collection": "on"},
    )
    assert machine.cli_json("analyze", "--run", "last")["runs"][0]["input"] == 900


@pytest.mark.parametrize("detail", [False, True])
def test_an_idle_daemon_exits_unless_detail_is_on(machine, detail):
    if detail:
        machine.cli("analyze", "--no-daemon")
    code = (
        "import sys; from agentteam.daemon import process; process.IDLE_SECONDS = 0;"
        "from agentteam.cli.hosting import run_forwarded;"
        "process.serve(sys.argv[1], run_forwarded, exits_when_idle=True, ready=lambda _: None)"
    )
    with subprocess.Popen(
        [COMMAND[0], "-P", "-c", code, machine.state], env=machine.env
    ) as process:
        if detail:
            eventually(lambda: daemon_of(machine))
            assert total(machine) == 130
            assert process.poll() is None
            process.terminate()
        process.wait(60)


@pytest.mark.parametrize(
    "marker", ["CLAUDECODE", "CODEX_THREAD_ID", "OPENCODE", "KIMI_CODE_SESSION_ID"]
)
def test_q4_a_caller_under_a_runtime_is_an_agent(machine, marker):
    assert machine.cli_json("analyze", env={marker: "1"})["collection"] == "off"
    assert machine.cli_json("analyze")["collection"] == "on"


@pytest.mark.parametrize(
    "arguments",
    [
        ("usage", "--by", "colour"),
        ("usage", "--since", "yesterday"),
        ("analyze", "--window", "24"),
        ("analyze", "--run", "nothing"),
        ("ingest", "missing.jsonl"),
        ("erase", "all"),
        ("nothing",),
    ],
)
def test_bad_input_exits_with_2_and_prints_no_data(machine, arguments):
    done = machine.cli(*arguments, "--no-daemon", status=2)
    assert done.stderr and not done.stdout


def test_settings_apply_at_once_and_a_bad_one_names_its_line(machine):
    machine.configure("host: a\nport: many")
    assert "line 2" in machine.cli("usage", status=2).stderr
    machine.configure("host: desk")
    assert machine.cli_json("usage", "--by", "host")["rows"][0]["host"] == "desk"
    machine.configure("host: desk\nbakend: embedded")
    assert "line 2" in machine.cli("usage", status=2).stderr


def test_state_from_a_newer_release_is_refused_untouched(machine):
    total(machine, "--no-daemon")
    with sqlite3.connect(machine.state / "state.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    db.close()
    before = machine.stored_bytes()
    assert "newer release" in machine.cli("usage", "--no-daemon", status=1).stderr
    assert machine.stored_bytes() == before
    assert "newer release" in machine.cli("usage", status=1).stderr


def test_erase_all_deletes_the_totals_and_keeps_the_users_files(machine):
    machine.configure("host: desk")
    machine.cli("ingest", "-", input=EVENTS)
    machine.cli("erase", "all", "--yes")
    assert daemon_of(machine) is None and b"reviewer" not in machine.stored_bytes()
    assert (machine.state / "tsdb.yaml").exists()
    assert total(machine, "--no-daemon") == 130
