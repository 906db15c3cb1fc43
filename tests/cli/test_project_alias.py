"""Reports say "project", so the flags take that word as well as `agent`."""

import pytest

pytestmark = pytest.mark.slow


def test_project_is_another_name_for_agent(machine):
    rows = machine.cli_json("usage", "--all", "--by", "agent")["rows"]
    assert machine.cli_json("usage", "--all", "--by", "project")["rows"] == rows
    for project, total in ((rows[0]["agent"], 130), ("another", 0)):
        report = machine.cli_json("usage", "--all", "--project", project)
        assert sum(row["input"] for row in report["rows"]) == total
