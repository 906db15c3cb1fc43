"""Where Claude Code's logs are found, whose they are, and how long they last."""

import pytest

from agentteam.core.clock import DAY
from agentteam.runtimes.claude.adapter import ADAPTER
from support.logs import answer, claude_path


def rows(machine):
    return {row["agent"]: row["input"] for row in machine.usage(["agent"])["rows"]}


@pytest.mark.parametrize("app", ["Library/Application Support/Claude", ".config/Claude-3p"])
@pytest.mark.parametrize("session", ["local_1", "agent/local_ditto_1"])
def test_the_desktop_apps_sessions_are_found_and_their_audit_logs_are_not(machine, app, session):
    machine.usage()
    folder = f"{app}/local-agent-mode-sessions/account/org/{session}"
    machine.write(f"{folder}/{claude_path()}", [answer("a", 1, cwd="/sessions/calm-otter")])
    machine.write(f"{folder}/audit.jsonl", [answer("audited", 1)])
    assert rows(machine) == {"cowork": 130}


def test_xcodes_home_is_found_beside_a_chosen_one(machine):
    machine.env["CLAUDE_CONFIG_DIR"] = str(machine.home / "chosen")
    xcode = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"
    machine.write(f"{xcode}/projects/-work-app/s1.jsonl", [answer("a", 1)])
    assert rows(machine) == {"app": 130}


def test_a_log_that_starts_further_down_counts_where_its_session_began(machine):
    log = claude_path("s1/subagents/agent-1", "my-app")
    machine.write(log, [answer("a", 1, cwd="/work/my_app/src")])
    assert rows(machine) == {"my_app": 130}


@pytest.mark.parametrize(
    ("settings", "days"), [('{"cleanupPeriodDays": 90}', 90), ("{}", 30), ("{oops", 30)]
)
def test_logs_last_as_long_as_the_settings_say(machine, settings, days):
    path = machine.write(".claude/settings.json", settings)
    assert ADAPTER.log_lifetime(str(path.parent)) == days * DAY
