"""What the benchmarks share: a scratch copy of a history, timing, and checking the answers."""

import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from agentteam.core.clock import iso, now

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import logs
from support.machine import lines

COMMAND = [str(Path(sys.executable).with_name("agentteam")), "token"]
USAGE = ["usage", "--all", "--json", "--timezone", "UTC"]
_FIELDS = {
    "input": "input",
    "cache_read": "cacheRead",
    "cache_write": "cacheWrite",
    "output": "output",
}


def enter_isolation():
    """Start again with only loopback, and with a pid namespace that ends every stray daemon."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        as_user = [] if os.getuid() == 0 else ["--map-root-user"]
        unshare = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", *as_user]
        script = ["sh", "-c", 'ip link set lo up && "$@"; exit', "sh", sys.executable, *sys.argv]
        os.execvpe("unshare", [*unshare, *script], {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})


class Bench:
    def __init__(self, folder, truth=None):
        self.home, self.state, self.truth = folder / "home", folder / "state", truth
        self.home.mkdir(exist_ok=True)
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.home),
            "AGENTTEAM_HOME": str(self.state),
        }

    def run(self, command, env=None, input=None):
        """Seconds, and what it printed."""
        began = time.perf_counter()
        done = subprocess.run(
            command, env={**self.env, **(env or {})}, input=input or b"", capture_output=True
        )
        seconds = time.perf_counter() - began
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr.decode()[-500:]}")
        return seconds, done.stdout

    def ours(self, *arguments, **options):
        return self.run([*COMMAND, *arguments], **options)

    def forget(self):
        self.ours("daemon", "stop")
        shutil.rmtree(self.state, ignore_errors=True)

    def warm(self):
        """Bring the logs into the page cache."""
        for path in self.home.rglob("*"):
            if path.is_file():
                with path.open("rb") as file:
                    while file.read(1 << 20):
                        pass

    def daemon(self):
        return json.loads(self.ours("daemon", "start", "--json")[1])

    def append(self):
        """One more call, in a log of its own, and in the truth."""
        number = self.truth["appended"] = self.truth.get("appended", 0) + 1
        path, stamp = self.home / logs.claude_path("appended"), iso(now())
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(lines([logs.answer(f"new{number}", 0, (7, 0, 0, 3), timestamp=stamp)]))
        for table, key in ((self.truth["runtimes"], "claude"), (self.truth["daily"], stamp[:10])):
            row = table.setdefault(key, dict.fromkeys(_FIELDS, 0))
            row["input"], row["output"] = row["input"] + 7, row["output"] + 3

    def check(self, printed, by="day"):
        """A `usage` report must equal the truth, row by row."""
        rows = json.loads(printed)["rows"]
        found = {row[by]: [row[key] or 0 for key in _FIELDS.values()] for row in rows}
        truth = self.truth["daily" if by == "day" else "runtimes"]
        if found != {name: [row[key] for key in _FIELDS] for name, row in truth.items()}:
            raise AssertionError(f"the totals by {by} differ from the truth")

    def checked_usage(self, *flags):
        seconds, printed = self.ours(*USAGE, *flags)
        self.check(printed)
        return seconds

    def state_megabytes(self):
        self.ours("daemon", "stop")
        return sum(path.stat().st_size for path in self.state.rglob("*")) / 1e6


@contextmanager
def scratch(history=None, *, logs_too=True):
    """A Bench whose home has hard links to the history's logs, since peers write beside them."""
    with tempfile.TemporaryDirectory(dir=history) as folder:
        if history and logs_too:
            shutil.copytree(history / "home", Path(folder, "home"), copy_function=_link_or_copy)
        truth = (
            json.loads((history / "truth.json").read_text())
            if history
            else {"runtimes": {}, "daily": {}}
        )
        bench = Bench(Path(folder), truth)
        try:
            yield bench
        finally:
            bench.ours("daemon", "stop")


def _link_or_copy(source, target):
    (shutil.copy2 if source.endswith(".db") else os.link)(source, target)


def median(measure, times):
    return statistics.median(measure() for _ in range(times))


def cpu_seconds():
    """The CPU time of the other processes in the namespace, with those that have ended."""
    times = {process.pid: process.cpu_times() for process in psutil.process_iter()}
    return sum(sum(of_one[:4]) for of_one in times.values()) - sum(times[os.getpid()][:2])


def end_daemon(bench):
    """Stop the daemon, and wait until nothing else runs in the namespace."""
    bench.ours("daemon", "stop")
    while set(psutil.pids()) - {1, os.getpid()}:
        time.sleep(0.01)


def peak_megabytes(work):
    """The most that the other processes in the namespace held at once, while `work` ran."""
    assert os.getppid() == 1, "call enter_isolation() first"
    peak, finished = 0, threading.Event()

    def sample():
        nonlocal peak
        while not finished.wait(0.01):
            held = 0
            for pid in set(psutil.pids()) - {1, os.getpid()}:
                with suppress(psutil.Error):
                    held += psutil.Process(pid).memory_info().rss
            peak = max(peak, held)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        work()
    finally:
        finished.set()
        sampler.join()
    return peak / 1e6
