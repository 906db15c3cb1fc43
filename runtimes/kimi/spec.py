"""What the rest of the product needs to know about Kimi."""

from __future__ import annotations

import os

from agentteam.runtimes.spec import RuntimeSpec, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_DESKTOP_HOME = "kimi-desktop/daimon-share/daimon/runtime/kimi-code/home"


class KimiSpec(RuntimeSpec):
    name = "kimi"
    title = "Kimi"
    home_variable = "KIMI_CODE_HOME"
    default_home = ".kimi-code"
    other_log_variables = ("KIMI_SHARE_DIR", "XDG_CONFIG_HOME")
    log_folders = ("sessions",)
    agent_markers = ("KIMI_CODE_SESSION_ID",)
    session_variable = "KIMI_CODE_SESSION_ID"
    programs = ("kimi", "kimi-code")
    packages = ("@moonshot-ai/kimi-code",)
    resume_arguments = ("kimi", "--session")
    hook_events = ("SessionStart", "TurnStarted")
    instruction_files = ("AGENTS.md",)
    own_tools = (
        "agent", "bash", "edit", "fetchurl", "glob", "grep", "read", "shell", "skill", "task",
        "websearch", "write",
    )  # fmt: skip

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        user = user_home(environment)
        python_cli = environment.get("KIMI_SHARE_DIR") or f"{user}/.kimi"
        config = environment.get("XDG_CONFIG_HOME") or f"{user}/.config"
        app_folders = (f"{user}/Library/Application Support", config)
        desktop = [f"{folder}/{_DESKTOP_HOME}" for folder in app_folders]
        return [self.home(environment), python_cli, *filter(os.path.isdir, desktop)]

    def turn_in_hook(self, payload: Mapping[str, object]) -> str | None:
        turn = payload.get("turn_id")
        return None if turn is None else self.agent_turn(payload["agent_id"], turn)

    def turn_name(self, session: str, turn: str) -> str:
        return f"{session}/{turn}"

    def agent_turn(self, agent: object, number: object) -> str:
        """Name a turn within its session. Each agent numbers its own turns."""
        return f"{agent}/{number}"


SPEC = KimiSpec()
