"""The released commit, run from this repository's history, and then an upgrade to this code."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import team

RELEASE = "c17eb80"
SHARED = os.environ.get("AGENTTEAM_SHARED")
IMPORT = """
import os, sys
from agentteam.daemon.service import Service
import agentteam.collector.books  # only the release has this module
service = Service(os.environ["AGENTTEAM_HOME"], lambda: int(sys.argv[1]))
service.catch_up({"HOME": os.environ["HOME"]})
service.close()
"""
pytestmark = [pytest.mark.slow, pytest.mark.server]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Returns a function that has the release import a machine's logs."""
    folder = tmp_path_factory.mktemp("release") / "agentteam"
    folder.mkdir()
    command = ["git", "archive", "-o", folder / "source.tar", RELEASE]
    if subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True).returncode:
        pytest.skip("needs the repository's history")
    shutil.unpack_archive(folder / "source.tar", folder)
    (folder / "__init__.py").touch()

    def run(machine):
        env = {**machine.env, "PYTHONPATH": str(folder.parent)}
        subprocess.run([sys.executable, "-P", "-c", IMPORT, str(machine.now)], env=env, check=True)

    return run


@pytest.mark.skipif(not SHARED, reason="needs AGENTTEAM_SHARED")
def test_u11_a_teams_history_is_corrected_and_a_deleted_log_stays(release, new_machine, settings):
    case = Path(SHARED, "cases/real/claude-team")
    truth = json.loads((case / "truth.json").read_text())["expected"]
    machine = new_machine(settings)
    shutil.unpack_archive(case / "home.tar.xz", machine.home.parent)
    extra = team.log_call(machine, "extra", team.EARLIER, 7000, session="extra")
    release(machine)
    assert 7000 < team.stored_input(machine) < truth["input"]
    extra.unlink()
    team.settle(machine)
    input, cache_read, cache_write, output = machine.totals()
    assert (input - 7000, cache_read, cache_write, output - 1) == tuple(truth.values())
    assert team.stored_input(machine) == input
