"""Where OpenCode's context, tools and permissions come from."""

from agentteam.runtimes.launch.controls.sources import ControlSources

_SETTINGS = ("opencode.json", "opencode.jsonc")

SOURCES = ControlSources(
    context_names=(".opencode", ".agents", ".claude", *_SETTINGS),
    block_of_file={"SKILL.md": "skills.listing", "opencode.json*": "mcp"},
    tool_options={"--agent": 1, "--auto": 0},
    tool_keys=("permission", "tools"),
    home_settings=_SETTINGS,
    project_settings=(*_SETTINGS, *(f".opencode/{name}" for name in _SETTINGS)),
    folder_options=("--dir",),
)
