"""Where Qwen Code's context, tools and permissions come from."""

from agentteam.runtimes.launch.controls.sources import MANY, ControlSources

SOURCES = ControlSources(
    context_names=(".qwen", ".agents"),
    block_of_file={"SKILL.md": "skills.listing"},
    tool_options={
        **dict.fromkeys(("--allowed-tools", "--core-tools", "--exclude-tools"), MANY),
        **dict.fromkeys(("--extensions", "-e", "--include-directories", "--add-dir"), MANY),
        **dict.fromkeys(("--sandbox", "-s", "--yolo", "-y"), 0),
        "--approval-mode": 1,
    },
    tool_keys=("tools", "permissions"),
    home_settings=("settings.json",),
    project_settings=(".qwen/settings.json",),
)
