"""Fixtures that start real TSDB servers, and machines that write to them."""

import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest

from support.machine import Machine
from support.servers import InfluxDb, VictoriaMetrics
from support.team import NOW

KINDS = {"victoriametrics": VictoriaMetrics, "influxdb": InfluxDb}
FIRST_RELEASE = "c17eb80"
_IMPORT = """
import os, sys
from agentteam.daemon.service import Service
import agentteam.collector.books  # only the release has this module
service = Service(os.environ["AGENTTEAM_HOME"], lambda: int(sys.argv[1]))
service.catch_up({"HOME": os.environ["HOME"]})
service.close()
"""


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, cleanup):
    """Starts a server of the named kind."""
    numbers = count()

    def started(kind, *flags, **options):
        folder = tmp_path / f"server{next(numbers)}"
        return cleanup.enter_context(KINDS[kind](folder, *flags, **options))

    return started


@pytest.fixture(params=KINDS)
def server(request, start):
    return start(request.param)


@pytest.fixture(params=["embedded", *KINDS])
def settings(request, start):
    """The lines of tsdb.yaml for each of the three back ends."""
    return "" if request.param == "embedded" else start(request.param).settings


@pytest.fixture
def new_machine(tmp_path, cleanup):
    numbers = count()

    def made(settings, now=NOW):
        machine = cleanup.enter_context(closing(Machine(tmp_path / f"m{next(numbers)}", now)))
        machine.configure(settings)
        return machine

    return made


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """Returns a function that has the release import a machine's logs."""
    folder = tmp_path_factory.mktemp("release") / "agentteam"
    folder.mkdir()
    command = ["git", "archive", "-o", folder / "source.tar", FIRST_RELEASE]
    if subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True).returncode:
        pytest.skip("needs the repository's history")
    shutil.unpack_archive(folder / "source.tar", folder)
    (folder / "__init__.py").touch()

    def run(machine):
        env = {**machine.env, "PYTHONPATH": str(folder.parent)}
        subprocess.run([sys.executable, "-P", "-c", _IMPORT, str(machine.now)], env=env, check=True)

    return run
