"""Where Copilot CLI's context, tools and permissions come from."""

from agentteam.runtimes.launch.controls.sources import MANY, ControlSources

from .hooks import PROJECT_SETTINGS, USER_SETTINGS

_LISTS = ("--available-tools", "--excluded-tools", "--allow-tool", "--deny-tool")
_SWITCHES = ("--allow-all", "--allow-all-tools", "--allow-all-paths", "--allow-all-urls", "--yolo")

SOURCES = ControlSources(
    context_names=(".agents", ".claude", ".mcp.json"),
    block_of_file={"SKILL.md": "skills.listing", ".mcp.json": "mcp"},
    tool_options={
        **dict.fromkeys((*_LISTS, "--allow-url", "--deny-url"), MANY),
        **dict.fromkeys(("--add-dir", "--agent", "--mode"), 1),
        **dict.fromkeys((*_SWITCHES, "--autopilot", "--plan", "--no-ask-user"), 0),
    },
    tool_keys=("allowedUrls", "deniedUrls", "defaultPermissionMode"),
    home_settings=USER_SETTINGS,
    project_settings=PROJECT_SETTINGS,
    folder_options=("-C",),
)
