"""X9: a launch's tools are its options and settings for tools and permissions, and no others."""

import time

import pytest

from agentteam.runtimes.launch.controls.tools import describe_tools
from agentteam.runtimes.registry import RUNTIMES


@pytest.fixture
def tools(tmp_path):
    def tools(runtime, arguments="", file=None, text=None, started_ns=None):
        if file:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text)
        sources = RUNTIMES[runtime].load("controls").SOURCES
        places = str(tmp_path / "home"), str(tmp_path / "project/src")
        return describe_tools(sources, arguments.split(), *places, started_ns or time.time_ns())

    return tools


@pytest.mark.parametrize(
    ("runtime", "first", "second", "same"),
    [
        ("claude", "-p one", "-p two --output-format json --mcp-config m.json", True),
        ("claude", "--permission-mode=plan one", "--permission-mode plan two", True),
        ("claude", "--brief one --tools A", "--tools A --brief two", True),
        ("claude", "", "-- --tools", True),
        ("claude", "--allowedTools Read Bash", "--allowedTools Read Edit", False),
        ("codex", "exec -c mcp_servers.a.enabled=false", "exec", True),
        ("codex", "exec -c sandbox_mode=read-only", "exec", False),
    ],
)
def test_options(tools, runtime, first, second, same):
    assert (tools(runtime, first) == tools(runtime, second)) == same


@pytest.mark.parametrize(
    ("runtime", "file", "unrelated", "related"),
    [
        ("claude", "project/.claude/settings.json", '{"hooks": {}}', '{"permissions": {"a": 1}}'),
        ("codex", "home/config.toml", "[mcp_servers.a]", "sandbox_mode = 'read-only'"),
        ("kimi", "home/config.toml", "default_model = 'a'", "default_yolo = true"),
        ("opencode", "home/opencode.jsonc", '{"mcp": "//,}", // a\n}', '{"permission": "ask",}'),
    ],
)
def test_settings(tools, runtime, file, unrelated, related):
    without = tools(runtime)
    assert tools(runtime, "", file, unrelated) == without
    assert tools(runtime, "", file, related) not in (without, None)


def test_settings_that_are_broken_or_newer_than_the_launch_make_the_tools_unknown(tools):
    assert tools("claude", "", "home/settings.json", "{") is None
    assert tools("claude", "", "home/settings.json", "{}", started_ns=1) is None
