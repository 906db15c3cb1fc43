"""What the machine does to the product: kills, a full disk, permissions and damage."""

import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agentteam.core.clock import iso, now
from agentteam.daemon.client import address
from support import machine as machines
from support.logs import OpenCode, answer, claude_path, event, launch, opencode_tokens, used
from support.machine import codes, lines

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
pytestmark = pytest.mark.slow
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's own calls")


def recent(count, name):
    stamps = (iso(now() - 1000 - 60_000 * n) for n in range(count))
    return [answer(f"{name}{n}", 0, timestamp=stamp) for n, stamp in enumerate(stamps)]


def total(machine, *flags):
    return machine.cli_json("usage", "--all", *flags)["totals"]["input"]


def test_kill_9_during_an_import_ends_exact(real_time_machine, tmp_path):
    def run(script, *arguments):
        command = [sys.executable, BENCHMARKS / script, tmp_path / "history", *arguments]
        done = subprocess.run(command, env=real_time_machine.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("histories.py", "--shape", "current", "--mib", "12", "--days", "5")
    assert run("crashes.py", "--points", "3").startswith("exact after 3 kills")


@linux_only
def test_a_full_disk_gives_a_message_and_then_exact_totals(real_time_machine):
    machine = real_time_machine
    machine.write(claude_path(), recent(1, "a"))
    assert total(machine) == 130
    pid, free = address.find(str(machine.state)).pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1000, free))
    machine.write(claude_path(), recent(500, "b"), append=True)
    sent = lines([{"type": "usage", "agent": "a", "runtime": "r", "input": 7, "output": 1}])
    for arguments in (["usage"], ["ingest", "-"]):
        failed = machine.cli(*arguments, input=sent, status=1)
        assert "cannot be used" in failed.stderr and not failed.stdout
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (free, free))
    machine.cli("ingest", "-", input=sent)
    assert total(machine) == 501 * 130 + 7
    assert address.find(str(machine.state)).pid == pid
    assert not list(machine.state.glob("*.damaged-*"))


@pytest.mark.parametrize("locked", ["log", "folder", "link", "database"])
def test_what_the_user_may_not_read_is_flagged_until_they_may(
    real_time_machine, monkeypatch, locked
):
    machine = real_time_machine
    if os.getuid() == 0:  # root reads everything, unless it gives that up
        if not shutil.which("setpriv", path=machine.env["PATH"]):
            pytest.skip("needs setpriv")
        as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
        monkeypatch.setattr(machines, "COMMAND", [*as_user, *machines.COMMAND])
    projects = machine.write(claude_path(), [answer("a", 1)]).parents[1]
    if locked == "database":
        with OpenCode(machine.home) as store:
            store.call("s", "m", 2, opencode_tokens())
        path = named = store.path
    elif locked == "link":
        path = machine.write("private/project/s2.jsonl", [answer("b", 2)]).parents[1]
        (named := projects / "linked").symlink_to(path / "project")
    else:
        log = machine.write(claude_path("s2", "other"), [answer("b", 2)])
        path = named = log if locked == "log" else log.parent
    path.chmod(0)
    report = machine.cli_json("usage", "--all", "--no-daemon")
    skipped = machine.cli_json("doctor", "--no-daemon", status=None)["skipped"]
    path.chmod(0o700)
    assert (report["totals"]["input"], codes(report)) == (130, {"unreadable"})
    assert "input" in report["rows"][0]["limited"]
    assert [entry["path"] for entry in skipped] == [str(named)]
    report = machine.cli_json("usage", "--all", "--no-daemon")
    assert (report["totals"]["input"], codes(report)) == (260, set())


@linux_only
def test_a_name_that_is_not_text_is_flagged_and_an_unusual_one_is_read(machine):
    machine.env["CLAUDE_CONFIG_DIR"] = str(machine.home / "my\N{NO-BREAK SPACE}logs")
    machine.write("my\N{NO-BREAK SPACE}logs/projects/p/s.jsonl", [answer("a", 1)])
    machine.write(".kimi-code/sessions/wd_\udcff_0123456789ab/s/agents/main/wire.jsonl", "{}")
    assert (machine.totals()[0], codes(machine.usage())) == (130, {"unreadable"})
    assert "not UTF-8" in machine.call("doctor", {})["skipped"][0]["reason"]


def overwrite_middle(path):
    with closing(sqlite3.connect(path)) as db:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'points'"
        (page,) = db.execute(query).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(random.Random(1).randbytes(4096))


def changed_rows(value):
    def change(path):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE points SET sample = ?", (value,))

    return change


def overwrite_schema(path):
    path.write_bytes(
        path.read_bytes().replace(b"CREATE TABLE points", b"CREATE \xb1\xb1\xb1LE points")
    )


@pytest.mark.parametrize("name", ["state.sqlite", "tsdb.sqlite"])
@pytest.mark.parametrize(
    "damage",
    [
        overwrite_middle,
        overwrite_schema,
        changed_rows(None),
        changed_rows(b"\xc1"),
        lambda path: os.truncate(path, 9000),
    ],
)
def test_a_database_damaged_anywhere_is_set_aside_and_rebuilt(machine, name, damage):
    gone = machine.write(claude_path("gone"), [answer(str(n), n * 30) for n in range(100)])
    machine.usage()
    machine.restart()
    gone.unlink()
    damage(machine.state / name)
    machine.write(claude_path(), [answer("later", 3000)])
    assert (machine.totals()[0], codes(machine.usage())) == (101 * 130, set())
    assert [each.split()[0] for each in machine.service.take_notices()] == [name]
    assert list(machine.state.glob(f"{name}.damaged-*"))


@pytest.mark.parametrize("name", ["state.sqlite", "tsdb.sqlite"])
@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(b"x" * 99_999), Path.unlink])
def test_a_database_harmed_under_the_daemon_changes_no_total(real_time_machine, name, harm):
    machine = real_time_machine
    machine.write(claude_path(), recent(100, "a"))
    assert total(machine) == 100 * 130
    harm(machine.state / name)
    machine.write(claude_path(), [answer("b", 0, timestamp=iso(now()))], append=True)
    assert total(machine) == 101 * 130
    machine.cli("daemon", "stop")
    assert total(machine) == 101 * 130


def test_x5_a_lost_key_changes_no_total_and_makes_fingerprints_unknown(real_time_machine, tmp_path):
    machine = real_time_machine
    machine.cli("analyze", "--no-daemon")
    for name in ("before", "after"):
        events = [launch(name), event("task", name, text=name), used(900, 4, name, invocation=name)]
        sent = lines({**each, "at": iso(now())} for each in events)
        machine.cli("ingest", "-", "--no-daemon", input=sent)
        declared = ["--case", name, "--export", tmp_path / name]
        machine.cli("analyze", "--run", "last", *declared, "--no-daemon")
        (machine.state / "key").unlink()
    comparison = machine.cli_json("compare", tmp_path / "before", tmp_path / "after")
    assert comparison["state"] == "descriptive" and "key" in str(comparison["reasons"])
    assert total(machine, "--no-daemon") == 1800
    (machine.state / "key").write_text("half a key")
    assert "Restore it" in machine.cli("usage", "--no-daemon", status=2).stderr


@linux_only
@pytest.mark.parametrize(
    ("redirection", "status"), [(">&-", 0), ("2>&-", 0), ("<&-", 0), (">/dev/full", 1)]
)
def test_a_closed_or_full_stream_gives_no_traceback(real_time_machine, redirection, status):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *machines.COMMAND, "ingest", "-", "--json"]
    done = subprocess.run(
        [*command, "--no-daemon"], env=real_time_machine.env, input=b"", capture_output=True
    )
    assert done.returncode == status and b"Error" not in done.stderr


def test_a_time_zone_with_no_name_is_never_taken_for_another(real_time_machine):
    usage = "usage", "--until", "9999-12-31", "--no-daemon"
    report = real_time_machine.cli_json(*usage, env={"TZ": "Asia/Kathmandu"})
    assert report["timezone"] == "Asia/Kathmandu"
    refused = real_time_machine.cli(*usage, env={"TZ": "<+0517>-5:17"}, status=2)
    assert "--timezone" in refused.stderr
