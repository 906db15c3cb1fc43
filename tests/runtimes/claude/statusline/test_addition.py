"""`setup claude --statusline` keeps the user's own line, and can be undone."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentteam.runtimes.claude.statusline.addition import StatusLine
from support.limits import redraw

THEIRS = """read -r it; echo "$it" | cut -c1-13; printf '%s' "it's \\"mine\\"" # the end"""
FILES = [
    "",
    "{}",
    '{\n\t"model": "opus"\n}\n',
    '{\r\n  "model": "opus"\r\n}\r\n',
    '// mine\n{\n  "statusLine": null, /* why */\n  "model": "opus",\n}\n',
    json.dumps({"statusLine": {"type": "command", "command": THEIRS, "padding": 0}}, indent=4),
]


def with_command(command):
    return json.dumps({"statusLine": {"type": "command", "command": command}}, ensure_ascii=False)


@pytest.mark.parametrize("original", FILES)
def test_adding_is_repeatable_and_removing_restores_every_byte(original):
    line, receipt = StatusLine(), {}
    added = line.add(original, "/a state", receipt)
    assert line.add(added, "/a state", receipt) == added != original
    moved = line.add(added, "/it's moved", receipt)
    assert [command[3] for command in line.commands(moved)] == ["/it's moved"]
    assert line.remove(moved, receipt) == original


@given(st.text(st.sampled_from("a '\"\\$`()#;|\n\té%")))
def test_any_command_is_restored_without_a_receipt(command):
    line, original = StatusLine(), with_command(command)
    assert line.remove(line.add(original, "/state", {}), {}) == original


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_both_lines_are_shown_and_theirs_survives_our_removal(machine, shell):
    added = StatusLine().add(with_command(THEIRS), str(machine.state), {})
    command = json.loads(added)["statusLine"]["command"]

    def shown(command):
        variables, input = machine.env | {"AGENTTEAM_NO_DAEMON": "1"}, json.dumps(redraw())
        return subprocess.check_output(
            [shell, "-c", command], input=input, env=variables, text=True
        )

    theirs = '{"session_id"\nit\'s "mine"\n'
    assert shown(command) == theirs + "context 0% · session ~$0.50\n"
    assert shown(command.replace(sys.executable, "/gone/python")) == theirs


@pytest.mark.parametrize(
    "text", ['{"statusLine": 3}', '{"statusLine": {}}', with_command("agentteam token statusline")]
)
def test_a_setting_that_cannot_be_kept_is_refused(text):
    with pytest.raises(ValueError, match="statusLine"):
        StatusLine().add(text, "/state", {})


def test_an_edited_command_is_left_to_its_editor():
    edited = StatusLine().add("{}", "/state", {}).replace("|| true", "| tee log")
    with pytest.raises(ValueError, match="by hand"):
        StatusLine().remove(edited, {})


@pytest.mark.slow
def test_the_line_and_the_hooks_are_set_up_and_removed_apart(real_time_machine):
    machine, original = real_time_machine, FILES[-1]
    path = machine.write(".claude/settings.json", original)
    machine.cli("setup", "claude", "--statusline")
    assert "hooks" not in json.loads(path.read_text())
    assert not (machine.state / "switch.json").exists()
    machine.cli("setup", "claude")
    machine.cli("setup", "claude", "--statusline", "--remove")
    settings = json.loads(path.read_text())
    assert settings["statusLine"]["command"] == THEIRS and "hooks" in settings
    for removal in (["setup", "claude", "--remove"], ["uninstall"]):
        machine.cli("setup", "claude", "--statusline")
        machine.cli(*removal)
        assert path.read_text() == original
    assert "no status line" in machine.cli("setup", "codex", "--statusline", status=2).stderr
