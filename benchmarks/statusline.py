"""Time the status line, `status` and `status --watch` beside a large history.

    python benchmarks/statusline.py HISTORY

HISTORY is what histories.py wrote. It is only read; the live session is logged in a scratch home.
"""

import argparse
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from agentteam.core import clock
from agentteam.core.home.statusline import read_figures
from agentteam.daemon.client import address
from agentteam.runtimes.claude.statusline.addition import MODULE

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.limits import redraw
from support.machine import COMMAND, Machine
from support.team import log_call

_CALLS, _WATCH_SECONDS = 20, 30


def timed(machine, command, input=b""):
    """Return a command's output, and its wall and CPU time in ms."""
    began, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, env=machine.env, stdin=pipe, stdout=pipe) as process:
        process.stdin.write(input)
        process.stdin.close()
        output = process.stdout.read()
        used = os.wait4(process.pid, 0)[2]
    wall, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
    return output.decode(), 1000 * wall, 1000 * cpu


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def report(name, times):
    print(f"{name}: median {statistics.median(times):.1f} ms, {min(times):.1f} to {max(times):.1f}")


def wait_for_misses(machine):
    """Wait until the daemon has looked for cache misses in every session."""
    with closing(sqlite3.connect(f"file:{machine.state}/state.sqlite?mode=ro", uri=True)) as state:
        while state.execute("SELECT count(*) FROM page_spans WHERE NOT examined").fetchall()[0][0]:
            time.sleep(1)


def time_the_line(machine):
    """Log calls of $0.30 each, and ask for the line at once after each."""
    command = [sys.executable, "-EPm", MODULE, str(machine.state)]
    walls, cpus, lags = [], [], []
    for number in range(1, _CALLS + 1):
        log = log_call(machine, number, clock.now(), 100_000 + number)
        logged = time.perf_counter()
        given = redraw((100_000 + number, 0, 0, 1), usd=0.3 * number, transcript_path=str(log))
        line, wall, cpu = timed(machine, command, json.dumps(given).encode())
        assert f"${0.3 * number:.2f}" in line, line
        while not has_read(machine, log):
            time.sleep(0.01)
        walls.append(wall)
        cpus.append(cpu)
        lags.append(1000 * (time.perf_counter() - logged))
        time.sleep(1)
    report("statusline, which had the last call each time", walls)
    report("  its CPU time", cpus)
    report("  until the daemon's figures have the call too", lags)


def has_read(machine, log):
    figures = read_figures(str(machine.state))
    return figures and log.stat().st_size in [own.read_to for own in figures.sessions.values()]


def time_watching(machine, daemon):
    command = [*COMMAND, "status", "--watch"]
    with subprocess.Popen(command, env=machine.env, stdout=subprocess.DEVNULL) as watch:
        time.sleep(3)
        before = cpu_seconds(daemon) + cpu_seconds(watch.pid)
        time.sleep(_WATCH_SECONDS)
        used = cpu_seconds(daemon) + cpu_seconds(watch.pid) - before
        watch.terminate()
    print(f"status --watch with the daemon, while nothing changes: {used / _WATCH_SECONDS:.1%} CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("history", type=Path)
    home = parser.parse_args().history.resolve() / "home"
    with tempfile.TemporaryDirectory() as folder, closing(Machine(Path(folder))) as machine:
        sources = {name: [str(home / f".{name}")] for name in ("claude", "codex")}
        machine.configure(json.dumps({"sources": sources}))
        machine.cli("usage")
        daemon = address.find(str(machine.state)).pid
        imported = cpu_seconds(daemon)
        wait_for_misses(machine)
        print(f"finding the history's cache misses: {cpu_seconds(daemon) - imported:.1f} s of CPU")
        time_the_line(machine)
        report("status", [timed(machine, [*COMMAND, "status"])[1] for _ in range(7)])
        time_watching(machine, daemon)


if __name__ == "__main__":
    main()
