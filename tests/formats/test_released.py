"""The released commit, run from this repository's history, and then an upgrade to this code."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import team

SHARED = os.environ.get("AGENTTEAM_SHARED")
pytestmark = [pytest.mark.slow, pytest.mark.server]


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
