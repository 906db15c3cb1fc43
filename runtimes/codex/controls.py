"""Where Codex's context, tools and permissions come from."""

from agentteam.runtimes.launch.controls.sources import ControlSources

SOURCES = ControlSources(
    context_names=(".codex", ".agents"),
    block_of_file={"SKILL.md": "skills.listing", ".codex/config.toml": "mcp"},
    tool_options={
        "--add-dir": 1,
        "--approve-for-me": 0,
        "--ask-for-approval": 1,
        "-a": 1,
        "--dangerously-bypass-approvals-and-sandbox": 0,
        "--disable": 1,
        "--enable": 1,
        "--full-auto": 0,
        "--ignore-user-config": 0,
        "--profile": 1,
        "-p": 1,
        "--sandbox": 1,
        "-s": 1,
        "--search": 0,
        "--yolo": 0,
    },
    tool_keys=(
        "approval_policy",
        "features",
        "permissions",
        "sandbox_mode",
        "sandbox_workspace_write",
        "tools",
        "web_search",
    ),
    home_settings=("config.toml",),
    project_settings=(".codex/config.toml",),
    override_options=("--config", "-c"),
    folder_options=("--cd", "-C"),
)
