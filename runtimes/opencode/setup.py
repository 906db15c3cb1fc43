"""`setup opencode`: a copy of our plugin in the user's `plugins` folder."""

from agentteam.runtimes.launch.setup.script_file import ScriptFile
from agentteam.runtimes.launch.setup.target import Environment, Target

from .launch import PLUGIN, has_plugin_sdk
from .spec import SPEC

_NOTE = (
    "With any plugin, OpenCode waits at its start until it has fetched its plugin package. "
    "If it cannot reach npm, remove this and use `agentteam token run`."
)


def _notes(environment: Environment) -> list[str]:
    return [] if has_plugin_sdk(environment) else [_NOTE]


TARGET = Target(SPEC, "plugins/agentteam-token.js", (ScriptFile(PLUGIN, SPEC.name),), notes=_notes)
