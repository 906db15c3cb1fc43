import subprocess
import sys

import pytest

from support.live import AGENTTEAM


class Machine:
    """A scratch home, where a shell script stands in for a runtime's process."""

    def __init__(self, folder):
        self.home, self.state, self.bin = folder / "home", folder / "state", folder / "bin"
        self.home.mkdir()
        self.bin.mkdir()
        self.environment = {
            "HOME": str(self.home),
            "AGENTTEAM_HOME": str(self.state),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "AGENTTEAM_NO_DAEMON": "1",  # so that events stay in the spool
            "LANG": "C.UTF-8",
        }

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def runtime(self, name, script):
        """Add a stand-in that hooks take for the runtime, as its process has that name."""
        (self.bin / name).write_text(
            f"#!{sys.executable}\nimport subprocess\nsubprocess.run(['sh', '-c', {script!r}])\n"
        )
        (self.bin / name).chmod(0o755)

    def call(self, *command):
        options = {"cwd": self.home, "env": self.environment, "timeout": 60, "check": True}
        return subprocess.run(command, capture_output=True, text=True, **options)

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*AGENTTEAM, *arguments]
        return subprocess.Popen(command, cwd=self.home, env=self.environment, **pipes | options)

    def token(self, *arguments, input=b""):
        process = self.start(*arguments)
        stdout, stderr = process.communicate(input, timeout=60)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr.decode())


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
