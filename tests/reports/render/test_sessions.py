"""The wording that `sessions` and `explain` share."""

import pytest

from agentteam.core import clock
from agentteam.reports.render.views.sessions import range_text
from support.formats import gemini, qwen
from support.machine import NOON


@pytest.mark.parametrize(
    ("since", "until", "text"),
    [
        ("2026-12-14T00:00Z", None, "since Dec 14"),
        ("2026-12-20T00:00Z", "2026-12-21T00:00Z", "on Dec 20"),
        ("2026-12-19T09:15Z", "2026-12-21T00:00Z", "from Dec 19 09:15 to Dec 20"),
        ("2025-12-20T00:00Z", None, "since Dec 20, 2025"),
        ("2025-12-20T00:00Z", "2026-12-21T00:00Z", "from Dec 20, 2025 to Dec 20, 2026"),
        ("2026-12-20T00:00Z", "2027-12-21T00:00Z", "from Dec 20, 2026 to Dec 20, 2027"),
    ],
)
def test_a_range_has_years_unless_it_is_recent(monkeypatch, since, until, text):
    monkeypatch.setattr(clock, "now", lambda: NOON)
    assert range_text(since, until, "UTC") == text


@pytest.mark.slow
def test_sessions_have_a_branch_column_only_if_one_has_a_branch(machine):
    gemini.write(machine, [gemini.prompt("p", 1), gemini.answer("a", 2)])
    command, wide = ("sessions", "--all", "--no-daemon"), {"COLUMNS": "160"}
    assert "branch" not in machine.cli(*command, env=wide).stdout
    qwen.write(machine, qwen.call("a", 3))
    assert "branch" in machine.cli(*command, env=wide).stdout
