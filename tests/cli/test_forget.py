"""Following a folder is announced, and one command takes it back."""

import pytest

from support.logs import answer

pytestmark = pytest.mark.slow


def total(machine):
    return machine.cli_json("usage", "--all")["totals"]["input"]


def test_a_folder_that_one_command_named_is_announced_and_can_be_forgotten(machine):
    machine.write("other/projects/p/s2.jsonl", [answer("b", 0, sessionId="s2")])
    other = str(machine.home / "other")
    assert total(machine) == 130
    notice = machine.cli("usage", env={"CLAUDE_CONFIG_DIR": "other"}).stderr
    assert other in notice and "forget" in notice
    assert "an agent" in machine.cli("forget", "other", env={"CLAUDECODE": "1"}, status=2).stderr
    assert total(machine) == 260
    taken = machine.cli_json("forget", "other")
    assert (taken["folders"], taken["sessions"], taken["input"]) == ([other], 1, 130)
    assert total(machine) == 130


@pytest.mark.parametrize("folder", ["", "never-followed", ".claude", "/"])
def test_a_folder_that_cannot_be_forgotten_changes_nothing(machine, folder):
    machine.cli("forget", folder, status=2)
    assert total(machine) == 130
