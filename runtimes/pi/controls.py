"""Where pi's context and tools come from."""

from agentteam.runtimes.launch.controls.sources import ControlSources

SOURCES = ControlSources(
    context_names=(".pi", ".agents"),
    block_of_file={"SKILL.md": "skills.listing", "mcp.json": "mcp"},
    tool_options={
        **dict.fromkeys(("--tools", "-t", "--exclude-tools", "-xt", "--extension", "-e"), 1),
        **dict.fromkeys(("--no-tools", "-nt", "--no-builtin-tools", "-nbt", "--no-mcp"), 0),
        **dict.fromkeys(("--approve", "-a", "--no-approve", "-na"), 0),
    },
    tool_keys=("codemode", "defaultTools", "extensions", "packages"),
    home_settings=("settings.json",),
    project_settings=(".pi/settings.json",),
)
