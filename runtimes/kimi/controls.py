"""Where Kimi's context, tools and permissions come from."""

from agentteam.runtimes.launch.controls.sources import ControlSources

SOURCES = ControlSources(
    context_names=(".kimi-code", ".agents"),
    block_of_file={"SKILL.md": "skills.listing", "mcp.json": "mcp"},
    tool_options={
        "--add-dir": 1,
        "--agent": 1,
        "--agent-file": 1,
        "--auto": 0,
        "--plan": 0,
        "--yolo": 0,
        "-y": 0,
    },
    tool_keys=("default_permission_mode", "default_plan_mode", "default_yolo", "permission"),
    home_settings=("config.toml",),
    project_settings=(),
)
