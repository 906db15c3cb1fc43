"""Where Gemini CLI's context, tools and permissions come from."""

from agentteam.runtimes.launch.controls.sources import MANY, ControlSources

SOURCES = ControlSources(
    context_names=(".gemini", ".agents"),
    block_of_file={"SKILL.md": "skills.listing"},
    tool_options={
        "--admin-policy": MANY,
        "--allowed-tools": MANY,
        "--approval-mode": 1,
        "--extensions": MANY,
        "--include-directories": MANY,
        "--policy": MANY,
        "--sandbox": 0,
        "--yolo": 0,
        "-e": MANY,
        "-s": 0,
        "-y": 0,
    },
    tool_keys=("tools", "policyPaths"),
    home_settings=("settings.json",),
    project_settings=(".gemini/settings.json",),
)
