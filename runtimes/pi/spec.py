"""What the rest of the product needs to know about pi."""

from __future__ import annotations

import os

from agentteam.runtimes.spec import RuntimeSpec, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_SESSION_FOLDER = "PI_CODING_AGENT_SESSION_DIR"


class PiSpec(RuntimeSpec):
    name = "pi"
    title = "pi"
    home_variable = "PI_CODING_AGENT_DIR"
    default_home = ".pi/agent"
    other_log_variables = (_SESSION_FOLDER,)
    log_folders = ("sessions",)
    agent_markers = ("PI_CODING_AGENT", "PI_SESSION_ID")
    session_variable = "PI_SESSION_ID"
    programs = ("pi",)
    packages = ("@earendil-works/pi-coding-agent", "@mariozechner/pi-coding-agent")
    resume_arguments = ("pi", "--session")
    hook_roles = {"pi": "listener"}
    instruction_files = ("AGENTS.md", "CLAUDE.md")
    own_tools = ("bash", "codemode", "edit", "find", "grep", "ls", "read", "write")

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        home = self.home(environment)
        chosen = environment.get(_SESSION_FOLDER) or _configured_folder(home, environment)
        return [home, chosen] if chosen else [home]

    def turn_name(self, session: str, turn: str) -> str:
        return f"{session}/{turn}"


def _configured_folder(home: str, environment: Mapping[str, str]) -> str | None:
    """Return the setting `sessionDir`, unless it is relative, and so differs between projects."""
    try:
        with open(os.path.join(home, "settings.json"), "rb") as file:
            settings = file.read()
        if b'"sessionDir"' not in settings:
            return None
        import json

        folder = json.loads(settings)["sessionDir"]
        folder = user_home(environment) + folder[1:] if folder.startswith("~/") else folder
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return os.path.normpath(folder) if os.path.isabs(folder) else None


SPEC = PiSpec()
