"""A user's machine in miniature: a scratch home, a project, real runtimes, and no network."""

import json
import os
import shlex
import shutil
import subprocess
import sys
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
        self._namespace = Namespace()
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
        self.environment |= runtime.configure(self, **options)

    def write(self, under_home, text):
        path = self.home / under_home
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *command, stdin=subprocess.DEVNULL):
        return subprocess.Popen(
            [*self._namespace.enter, *map(str, command)],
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

    def enter(self, text):
        self._tmux("send-keys", "-l", text)
        self.wait_for(text)
        time.sleep(0.4)  # an Enter hard on the heels of text is taken for part of a paste
        self.press("Enter")

    def ask(self, job):
        self.enter(job.prompt)
        self.wait_for(job.answer)

    def leave(self):
        self.enter("/exit")
        wait_for(lambda: self._tmux("has-session").returncode, self.screen)
