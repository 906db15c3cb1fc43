"""A scratch machine: a home, a state folder, and the product run in it."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from agentteam.core import clock
from agentteam.daemon.client import address, lifecycle
from agentteam.daemon.operations import Caller, perform
from agentteam.daemon.service import Service

COMMAND = [sys.executable, "-P", "-m", "agentteam.cli", "token"]
NOON = int(datetime(2026, 12, 20, 12, tzinfo=UTC).timestamp() * 1000)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


class Machine:
    """`cli` runs the real command on the real clock. The rest use a service on `self.now`."""

    def __init__(self, folder: Path, now: int | None = None):
        self.home, self.state = folder / "home", folder / "state"
        self.home.mkdir(parents=True, exist_ok=True)
        self.now = now
        self.env = {
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "AGENTTEAM_HOME": str(self.state),
        }
        self._service = None
        self._writes = 0

    def write(self, relative, content, *, append=False):
        """`content` is records, text or bytes."""
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = lines(content)
        with path.open("ab" if append else "wb") as file:
            file.write(content if isinstance(content, bytes) else content.encode())
        if self.now is not None:
            self._writes += 1
            os.utime(path, ns=(self.now * 10**6 + self._writes,) * 2)
        return path

    def configure(self, text):
        self.state.mkdir(mode=0o700, exist_ok=True)
        (self.state / "tsdb.yaml").write_text(text)

    def cli(self, *arguments, input=None, env=None, status=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env={**self.env, **(env or {})},
            cwd=self.home,
            input=input or "",
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), done.stderr
        return done

    def cli_json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    @property
    def service(self):
        if self._service is None:
            self._service = Service(str(self.state), lambda: self.now or clock.now())
        return self._service

    def call(self, operation, body, *, agent=False):
        body = body if isinstance(body, bytes) else msgspec.json.encode(body)
        return json.loads(perform(self.service, operation, body, Caller(agent, self.env)))

    def usage(self, by=("day",), **request):
        ranged = {"since", "until"} & request.keys()
        return self.call("usage", {"by": by, "all": not ranged, **request})

    def totals(self):
        """Input, cache read, cache write and output."""
        totals = self.usage()["totals"]
        return tuple(totals[key] for key in ("input", "cacheRead", "cacheWrite", "output"))

    def analyze(self, *, switch="on", as_agent=False, **request):
        return self.call("analyze", {"switch": switch, **request}, agent=as_agent)

    def ingest(self, *events):
        return self.call("events", lines(events).encode())

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.state.rglob("*") if path.is_file())

    def restart(self):
        if self._service is not None:
            self._service.close()
            self._service = None

    def close(self):
        self.restart()
        if running := address.find(str(self.state)):
            lifecycle.stop(str(self.state), running)


def codes(report, state="limited"):
    """The causes of a report's flags in one state, cost aside."""
    flags = [f for f in report["dataQuality"] if f["field"] not in ("costUsd", "totalCostUsd")]
    return {flag["code"] for flag in flags if flag["state"] == state}
