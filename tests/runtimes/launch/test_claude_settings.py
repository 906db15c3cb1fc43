"""Which of Claude Code's settings decide whether `run` may add its plugin."""

import json
import os
import plistlib
import sys

import pytest

from agentteam.runtimes.claude.settings import Settings
from agentteam.runtimes.launch import managed_preferences

OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}
USER, PROJECT = "home/.claude/settings.json", ".claude/settings.json"


@pytest.mark.parametrize(
    ("files", "arguments", "ban"),
    [
        ({}, [], None),
        ({USER: OFF}, [], "the setting disableAllHooks"),
        ({USER: OFF, PROJECT: ON}, [], None),
        ({USER: OFF}, ["--setting-sources", "project"], None),
        ({}, ["--settings", json.dumps(OFF)], "the setting disableAllHooks"),
        ({USER: {"env": {"CLAUDE_CODE_SIMPLE": "true"}}}, [], "CLAUDE_CODE_SIMPLE"),
        ({USER: {"env": {"CLAUDE_CODE_SIMPLE": "0"}}}, [], None),
        ({USER: {"allowManagedHooksOnly": True}}, [], None),
        ({USER: ["not an object"]}, ["--", "--bare"], None),
        (
            {"home/.claude/remote-settings.json": {"disableSideloadFlags": True}},
            [],
            "the managed setting disableSideloadFlags",
        ),
    ],
)
def test_a_ban_follows_the_precedence_of_the_settings(tmp_path, monkeypatch, files, arguments, ban):
    monkeypatch.chdir(tmp_path)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    assert Settings({"HOME": str(tmp_path / "home")}, arguments).plugin_ban() == ban


def test_settings_in_a_pipe_are_left_for_the_runtime(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, b"{}")
    os.close(writing)
    Settings({"HOME": str(tmp_path)}, ["--settings", f"/dev/fd/{reading}"])
    with open(reading) as pipe:
        assert pipe.read() == "{}"


def test_a_device_policy_on_a_stand_in_for_macos(tmp_path, monkeypatch):
    policy = plistlib.dumps({"allowManagedHooksOnly": True}, fmt=plistlib.FMT_BINARY)
    (tmp_path / "com.anthropic.claudecode.plist").write_bytes(policy)
    monkeypatch.setattr(managed_preferences, "FOLDER", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "allowManagedHooksOnly" in Settings({"HOME": str(tmp_path)}, []).plugin_ban()
