"""Where Claude Code's context, tools and permissions come from."""

from agentteam.runtimes.launch.controls.sources import MANY, ControlSources

SOURCES = ControlSources(
    context_names=(".claude", ".mcp.json", "CLAUDE.local.md"),
    block_of_file={
        "CLAUDE.local.md": "instructions.local",
        "memory/MEMORY.md": "instructions.memory",
        ".mcp.json": "mcp",
        "SKILL.md": "skills.listing",
        ".claude/commands/*.md": "skills.listing",
        ".claude/agents/*.md": "agents.listing",
    },
    tool_options={
        "--add-dir": MANY,
        "--agent": 1,
        "--allowed-tools": MANY,
        "--allowedTools": MANY,
        "--brief": 0,
        "--dangerously-skip-permissions": 0,
        "--disallowed-tools": MANY,
        "--disallowedTools": MANY,
        "--permission-mode": 1,
        "--permission-prompt-tool": 1,
        "--permission-prompts": 1,
        "--settings": 1,
        "--tools": MANY,
    },
    tool_keys=("permissions", "sandbox"),
    home_settings=("settings.json",),
    project_settings=(".claude/settings.json", ".claude/settings.local.json"),
)
