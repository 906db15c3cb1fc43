"""A schedule that covers every host of a shared server."""

import csv
from pathlib import Path

import pytest

from agentteam.daemon.schedules.runner import run_now
from support.team import sent

pytestmark = [pytest.mark.server, pytest.mark.slow]


def test_host_all_adds_up_the_team(server, new_machine):
    new_machine(f"{server.settings}host: ann").ingest(sent(5))
    schedule = "{name: team, host: all, by: [host], portable: false, formats: [csv], window: 7d}"
    machine = new_machine(f"{server.settings}host: bob\nschedules: [{schedule}]")
    machine.ingest(sent(70))
    server.flush()
    [result] = run_now(machine.service, None).results
    rows = csv.DictReader(Path(result.files[0]).read_text().splitlines())
    inputs = [row for row in rows if row["figure"] == "input" and row["value"]]
    assert {(row["section"], row["item"]): row["value"] for row in inputs} == {
        ("total", "Total"): "75",
        ("host", "ann"): "5",
        ("host", "bob"): "70",
        ("groups", "Not traced"): "70",  # the explanation is this machine's
        ("parts", "events"): "70",
    }
