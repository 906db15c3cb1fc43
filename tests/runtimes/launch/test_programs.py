"""A runtime is recognized by whole names."""

import pytest

from agentteam.core.processes import Process
from agentteam.runtimes.launch.programs import is_runtime, recognize
from agentteam.runtimes.registry import RUNTIMES


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("/opt/bin/claude -p codex", ("claude", 1)),
        ("npx -y @openai/codex@latest exec", ("codex", 3)),
        ("npx -p opencode-ai opencode run", ("opencode", 4)),
        ("env HOME=/home/kimi timeout 60 claude", ("claude", 5)),
        ("claudette", None),
        ("grep claude notes.txt", None),
    ],
)
def test_a_runtime_is_recognized_behind_common_launchers(command, expected):
    assert recognize(command.split()) == expected


@pytest.mark.parametrize(
    ("runtime", "name", "command", "expected"),
    [
        ("pi", "pi", "pi", True),
        ("pi", "node", "node /lib/@earendil-works/pi-coding-agent/dist/cli.js", True),
        ("pi", "pip", "/usr/bin/pip install", False),
        ("pi", "copilot", "copilot", False),
        ("pi", "vim", "/home/pi/bin/vim pi", False),
        ("claude", "claude.exe", "/lib/bin/claude.exe -p", True),
        ("claude", ".claude-wrapped", "/nix/store/x/bin/.claude-wrapped", True),
        ("claude", "2.1.358", "/home/u/.local/share/claude/versions/2.1.358", True),
        ("claude", "node", "node /app/@anthropic-ai/claude-agent-sdk/cli.js", True),
        ("claude", "node", "node /home/claude/other-agent.js", False),
        ("codex", "codex-x86_64-un", "./codex-x86_64-unknown-linux-musl", True),
        ("kimi", "kimi-code", "kimi-code", True),
    ],
)
def test_a_process_is_matched_by_name_and_never_by_substring(runtime, name, command, expected):
    process = Process(2, 1, name, "", 0, command.split())
    assert is_runtime(process, RUNTIMES[runtime]) is expected
