"""P3 on whole homes of logs. AGENTTEAM_SHARED names a folder whose `corpus/` has the cases."""

import json
import os
import re
import shutil
from datetime import datetime
from pathlib import Path

import msgspec
import pytest

from agentteam.core.clock import HOUR
from agentteam.daemon.schedules.runner import run_now
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.comparison.compare import compare
from agentteam.reports.portable.export import export_analysis
from agentteam.reports.portable.importing import read_portable

SHARED = os.environ.get("AGENTTEAM_SHARED")
CORPUS = SHARED and f"{SHARED}/corpus"
CASES = sorted(truth.parent for truth in Path(CORPUS).rglob("truth.json")) if CORPUS else []
RAW_ID = r"[0-9a-f]{8}-[0-9a-f-]{27}|\b(?:msg|req|resp|ses|prt|toolu|call)_[A-Za-z0-9]{8,}"


def strings(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)
    elif isinstance(value, str):
        yield value


def private_words(local):
    """The names and refs that the local report shows."""
    for owner in local["agents"] + local["runs"] + local["sessions"]:
        keys = ("agent", "models", "agentRef", "runRef", "sessionRef")
        yield from strings([owner.get(key) for key in keys])
    for row in local["ledger"]["blocks"] + local["opportunities"]:
        if row["id"].startswith(("mcp.", "skill.")):
            yield row["id"].partition(".")[2]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_p3_an_export_of_real_logs_holds_nothing_private(machine, case):
    shutil.copytree(case / "home", machine.home, dirs_exist_ok=True, symlinks=True)
    for folder, _, _ in os.walk(machine.home):
        os.chmod(folder, 0o700)
    for link, target in json.loads((case / "truth.json").read_text()).get("symlinks", {}).items():
        (machine.home / link).symlink_to(target)
    machine.configure("schedules:\n  - {name: r, window: 7d, formats: [markdown, csv, html]}\n")
    machine.now = None
    rows = machine.usage(by=["hour"])["rows"]
    if rows:
        machine.now = int(datetime.fromisoformat(rows[-1]["hour"]).timestamp()) * 1000 + HOUR

    local = machine.analyze(window="7d")
    content = export_analysis(msgspec.convert(local, Analysis), machine.service.key)
    report = read_portable(content, "export")
    assert report.summary.total_observed_input == local["summary"]["totalObservedInput"]
    assert bool(report.summary.total_observed_input) == bool(rows)
    assert compare(report, report).state == "descriptive"

    [scheduled] = run_now(machine.service, "r", machine.env).results
    values = "\n".join(strings(json.loads(content)))
    assert "/" not in values.replace("agentteam-token-analysis/v2", "")
    assert len(scheduled.files) == 3, scheduled.error
    for text in (values, *(Path(file).read_text() for file in scheduled.files)):
        assert not re.search(f"CANARY|{RAW_ID}", text)
        for word in set(private_words(local)):
            assert not re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", text), word
