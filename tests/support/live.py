"""A user's machine in miniature: a scratch home, a project, real runtimes, and no network."""

import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support.namespace import SYSTEM_PATH, Namespace, namespaces_work
from support.provider import Provider

PATIENCE = 120  # seconds; only a failing test waits this long
AGENTTEAM = [str(Path(sys.executable).with_name("agentteam")), "token"]


def require(found, what):
    if not found:
        give_up = pytest.fail if os.environ.get("AGENTTEAM_REQUIRE_ALL") == "1" else pytest.skip
        give_up(f"live tests need {what}")
    return found


def wait_for(condition, describe=lambda: "it never happened"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.05)
    return result


class Box:
    """Use it as a context manager, which ends every process that was started in it."""

    def __init__(self, folder):
        require(namespaces_work(), "network namespaces: Linux with unshare, nsenter and ip")
        self.home = folder / "home"
        self.project = self.home / "project"
        self.state = folder / "state"
        self._bin = folder / "bin"
        for made in (self.project, self._bin, folder / "tmp"):
            made.mkdir(parents=True)
        self.environment = {
            "HOME": str(self.home),
            "AGENTTEAM_HOME": str(self.state),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{self._bin}:{SYSTEM_PATH}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        self._etc = folder / "etc"
        self._namespace = Namespace()
        self._enter = self._namespace.enter
        self.provider = Provider(self._namespace.listener)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._namespace.close()
        self.provider.shutdown()
        self.provider.server_close()

    def provide(self, *programs):
        for program in programs:
            found = require(shutil.which(program), f"`{program}` on PATH")
            if not (self._bin / program).exists():
                (self._bin / program).symlink_to(found)

    def install(self, runtime, **options):
        self.provide(runtime.name, "node", "rg", "git")
        self.call("git", "init", "--quiet")
        self.provider.protocols |= runtime.protocols
        self.provider.origin_of = runtime.origin_of
        self.environment |= runtime.configure(self, **options)

    def write(self, under_home, text):
        path = self.home / under_home
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def manage(self, under_etc, text):
        """Install a policy. Commands of this box, and no others, see a private /etc with it."""
        if not self._etc.exists():
            self._etc.mkdir()
            for name in ("passwd", "group", "hosts"):
                shutil.copy(f"/etc/{name}", self._etc)
            mount = f'mount --bind {shlex.quote(str(self._etc))} /etc && exec "$@"'
            self._enter = [*self._enter, "unshare", "--mount", "sh", "-c", mount, "sh"]
        (self._etc / under_etc).parent.mkdir(parents=True, exist_ok=True)
        (self._etc / under_etc).write_text(text)

    def start(self, *command, stdin=subprocess.DEVNULL):
        return subprocess.Popen(
            [*self._enter, *map(str, command)],
            cwd=self.project,
            env=self.environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def finish(self, process, status=0):
        stdout, stderr = process.communicate(timeout=PATIENCE)
        assert status is None or process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def call(self, *command, status=0):
        return self.finish(self.start(*command), status)

    def token(self, *arguments, status=0):
        return self.call(*AGENTTEAM, *arguments, status=status)

    def run(self, command, *options):
        return self.token("run", *options, "--", *command)

    def set_up(self, runtime):
        """Run `setup`, and do whatever the runtime then asks of its user."""
        self.token("setup", runtime.name)
        runtime.accept_hooks(self)

    def analyze(self, *options):
        return json.loads(self.token("analyze", "--json", *options).stdout)


class Terminal:
    """A terminal UI in tmux, typed into as a person would."""

    def __init__(self, box, command, ready):
        box.provide("tmux")
        self._box = box
        self._server = ["tmux", "-L", os.urandom(4).hex()]
        box.environment["TMUX_TMPDIR"] = box.environment["TMPDIR"]
        self._tmux("new-session", "-d", "-x", "160", "-y", "50", f"exec {shlex.join(command)}")
        self.wait_for(ready)

    def _tmux(self, *arguments):
        return self._box.call(*self._server, *arguments, status=None)

    def screen(self):
        return self._tmux("capture-pane", "-p").stdout

    def wait_for(self, text):
        wait_for(lambda: text in self.screen(), self.screen)

    def press(self, key):
        self._tmux("send-keys", key)

    def choose(self, option):
        """Pick from one of Codex's menus, which ignore keys for a moment after they appear."""
        deadline = time.monotonic() + PATIENCE
        while f"\u203a {option}" not in self.screen():
            assert time.monotonic() < deadline, self.screen()
            self.press("Down")
            time.sleep(0.5)
        self.press("Enter")

    def enter(self, text):
        self._tmux("send-keys", "-l", text)
        self.wait_for(text)
        time.sleep(0.4)  # an Enter hard on the heels of text is taken for part of a paste
        self.press("Enter")

    def ask(self, job):
        self.enter(job.prompt)
        self.wait_for(job.answer)

    def clear(self, runtime, last_job):
        """Begin a new session."""
        self.enter(runtime.clear)
        wait_for(lambda: last_job.answer not in self.screen(), self.screen)
        self.wait_for(runtime.ready)

    def leave(self):
        self.enter("/exit")
        wait_for(lambda: self._tmux("has-session").returncode, self.screen)


class AcpClient:
    """An editor's side of the Agent Client Protocol."""

    def __init__(self, box, command):
        self._box = box
        self._process = box.start(*command, stdin=subprocess.PIPE)
        self._numbers = itertools.count()
        self.gauges = []
        self._request("initialize", protocolVersion=1, clientCapabilities={})

    def open(self, method="session/new", **parameters):
        result = self._request(method, cwd=str(self._box.project), mcpServers=[], **parameters)
        return result.get("sessionId") or parameters["sessionId"]

    def ask(self, session, job):
        expected = len(self.gauges) + 1
        prompt = [{"type": "text", "text": job.prompt}]
        self._request("session/prompt", sessionId=session, prompt=prompt)
        while len(self.gauges) < expected:  # Kimi sends it after the response
            self._receive()

    def leave(self):
        self._box.finish(self._process, status=None)  # which closes its stdin

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _request(self, method, **parameters):
        number = next(self._numbers)
        self._send(id=number, method=method, params=parameters)
        while "method" in (message := self._receive()) or message["id"] != number:
            pass
        return message["result"] or {}

    def _receive(self):
        watchdog = threading.Timer(PATIENCE, self._process.kill)
        watchdog.start()
        line = self._process.stdout.readline()
        watchdog.cancel()
        assert line, self._process.stderr.read()
        message = json.loads(line)
        parameters = message.get("params", {})
        if message.get("method") == "session/request_permission":
            allow = next(o for o in parameters["options"] if o["kind"] == "allow_once")
            outcome = {"outcome": "selected", "optionId": allow["optionId"]}
            self._send(id=message["id"], result={"outcome": outcome})
        elif (update := parameters.get("update", {})).get("sessionUpdate") == "usage_update":
            self.gauges.append({"used": update["used"], "size": update["size"]})
        return message


def served(*jobs, origin="root"):
    """What the provider's ledger says of these jobs, in the terms of `measured`."""
    calls = [call for job in jobs for call in job.served(origin)]
    assert calls, f"the provider served no {origin} call"
    assert not any(replies for job in jobs for replies in job.script.values()), "script left over"
    return sum(call.input for call in calls), sum(call.output for call in calls), len(calls)


def measured(run):
    return run["input"], run["output"], run["invocations"]


def runs_of(report):
    return sorted(report["runs"], key=lambda run: run["startedAt"])


def expect_runs(box, *launches):
    """The report, once its Runs equal the ledger. Each launch is a job, or a tuple of jobs.

    A hook that a runtime does not wait for may deliver its tie a moment after the launch ends.
    """
    expected = [served(*(jobs if isinstance(jobs, tuple) else [jobs])) for jobs in launches]
    for pause in (0.5, 2, 8, None):
        report = box.analyze()
        found = [measured(run) for run in runs_of(report)]
        if found == expected or pause is None:
            break
        time.sleep(pause)
    assert found == expected, f"{found} != {expected}: {report['dataQuality']}"
    summary = report["summary"]
    assert summary["rootRuntimeInput"] == sum(input for input, _, _ in expected)
    unattributed = summary["unattributedUsage"]["input"]
    assert summary["totalObservedInput"] == summary["rootRuntimeInput"] + unattributed, "R4"
    return report


def delegating(box, runtime):
    job = box.provider.job(subagent=[runtime.shell()])
    job.script["root"] = runtime.delegate(job)
    return job


def beside(run, reason):
    return [(s["input"], s["output"]) for s in run["sideUsage"] if s["reason"] == reason]


def expect_total(box):
    """Every call that the provider served counts, once, and nothing is flagged."""
    usage = json.loads(box.token("usage", "--all", "--json").stdout)
    calls = [call for job in box.provider.jobs for call in job.calls]
    expected = sum(call.input for call in calls), sum(call.output for call in calls)
    assert (usage["totals"]["input"], usage["totals"]["output"]) == expected
    limited = {flag["field"] for flag in usage["dataQuality"] if flag["state"] == "limited"}
    assert limited <= {"costUsd"}
