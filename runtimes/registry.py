"""The supported runtimes. To add one, make its folder and add its name here."""

from .spec import RuntimeSpec, load_part

_FOLDERS = (
    "claude",
    "codex",
    "opencode",
    "kimi",
    "gemini",
    "qwen",
    "copilot",
    "pi",
)

RUNTIMES: dict[str, RuntimeSpec] = {name: load_part(name, "spec").SPEC for name in _FOLDERS}

INSTRUCTION_FILES = frozenset(name for spec in RUNTIMES.values() for name in spec.instruction_files)
OWN_TOOLS = frozenset(tool for spec in RUNTIMES.values() for tool in spec.own_tools)
WATCHED_ENDINGS = tuple({ending for spec in RUNTIMES.values() for ending in spec.watched_endings})
