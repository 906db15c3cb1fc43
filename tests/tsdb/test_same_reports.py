"""The corpus and a 200 MiB history give the same points, reports and exports on each back end."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from agentteam.core.clock import DAY, HOUR, now
from agentteam.daemon.operations import Caller, perform
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.analysis.refs import Refs
from agentteam.reports.portable.export import export_analysis
from agentteam.tsdb.schema import FAMILIES, GAPS, USAGE
from support import logs
from support.machine import Machine
from support.team import EARLIER, NOW, a_run, log_turn, stored, tie

pytestmark = pytest.mark.server


@pytest.fixture
def shared():
    if not (folder := os.environ.get("AGENTTEAM_SHARED")):
        pytest.skip("AGENTTEAM_SHARED does not name the folder with the corpus")
    return Path(folder)


@pytest.fixture
def back_ends(start):
    influxdb = start("influxdb")
    # The corpus's dates are fixed, so the real clock must not expire its detail.
    influxdb.query("CREATE DATABASE agentteam WITH DURATION INF NAME agentteam_7d")
    return ["", start("victoriametrics").settings, influxdb.settings]


def outputs(folder, back_ends, at, events=(), runs=(None,)):
    """Collects `folder/home` once for each back end, from copies of one empty state."""
    refs, results = Refs(), []
    with closing(Machine(folder, at)) as machine:
        machine.service.turn(on=True)
        key = machine.service.key
        machine.restart()
        empty = shutil.copytree(machine.state, folder / "empty")
        for settings in back_ends:
            shutil.rmtree(machine.state)
            shutil.copytree(empty, machine.state)
            machine.configure(f"{settings}host: {folder.name}")
            machine.service.reports.refs = refs
            machine.ingest(*events)
            machine.service.catch_up(machine.env)
            # Read past the collector, so that its overlay cannot hide a point that is missing.
            points = stored(machine, [USAGE, GAPS, *FAMILIES["detail"]], folder.name)
            result = {
                "points": {
                    (measurement.name, labels, sample[0]): sample[2:]
                    for measurement, labels, sample in points
                    if measurement.family == "totals" or sample[0] >= at - 6 * DAY
                },
                "by day": machine.usage(["day", "agent", "model"], timezone="Asia/Kathmandu"),
                "by origin": machine.usage(["runtime", "origin"]),
            }
            for run in runs:
                request = json.dumps({"run": run} if run else {"window": "7d"}).encode()
                report = perform(machine.service, "analyze", request, Caller(False, machine.env))
                exported = export_analysis(msgspec.json.decode(report, type=Analysis), key)
                result |= {f"analyze {run}": json.loads(report), f"export {run}": exported}
            assert machine.service.take_notices() == []
            results.append(result)
            machine.restart()
    for result in results[1:]:
        for name, value in results[0].items():
            assert result[name] == value, f"{folder.name}: {name}"
    return results[0]


def test_runs_and_sessions(back_ends, tmp_path):
    machine = Machine(tmp_path / "m", NOW)
    log_turn(machine, "p", EARLIER, 100)
    log_turn(machine, "q", NOW - 7 * DAY + HOUR, 20)
    machine.write(logs.claude_path(), '{"type":"assistant","usage":{\n', append=True)
    events = [*tie("p", 'odd, "name"\\'), *a_run(inputs=range(1, 50)), *a_run("L2", NOW - 6 * DAY)]
    result = outputs(tmp_path / "m", back_ends, NOW, events, runs=(None, "last"))
    assert len(result["analyze None"]["runs"]) == 3
    assert len(result["analyze last"]["runs"][0]["calls"]) == 49


def test_the_corpus(back_ends, shared, tmp_path):
    cases, with_sessions = sorted(shared.glob("corpus/**/truth.json")), 0
    for number, case in enumerate(cases):
        folder, truth = tmp_path / f"case{number}", json.loads(case.read_text())
        home = shutil.copytree(case.parent / "home", folder / "home", True, None, shutil.copyfile)
        for inner, _, _ in os.walk(home):
            os.chmod(inner, 0o700)
        for link, target in truth.get("symlinks", {}).items():
            (home / link).symlink_to(target)
        with closing(Machine(folder)) as machine:
            machine.usage()
            last = max((point.sample[0] for point in stored(machine, [USAGE])), default=now())
        shutil.rmtree(machine.state)
        result = outputs(folder, back_ends, last + HOUR)
        with_sessions += bool(result["analyze None"]["sessions"])
    assert with_sessions > len(cases) * 0.8


def test_a_200_mib_history(back_ends, shared, tmp_path):
    folder = tmp_path / "history"
    making = [sys.executable, shared / "tools/make_history.py", folder, "--mib", "200"]
    subprocess.run(making, check=True, capture_output=True, env={})
    result = outputs(folder, back_ends, now())
    truth = json.loads((folder / "truth.json").read_text())["runtimes"].values()
    assert result["by day"]["totals"]["input"] == sum(runtime["input"] for runtime in truth)
    assert result["analyze None"]["sessions"]
    shutil.rmtree(folder)
