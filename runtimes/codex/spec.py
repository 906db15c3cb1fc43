"""What the rest of the product needs to know about Codex."""

from __future__ import annotations

import os

from agentteam.runtimes.spec import RuntimeSpec, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

NOTIFY_ROLE = "codex-notify"


class CodexSpec(RuntimeSpec):
    name = "codex"
    title = "Codex"
    home_variable = "CODEX_HOME"
    default_home = ".codex"
    log_folders = ("sessions", "archived_sessions")
    watched_endings = (".jsonl", ".zst")
    agent_markers = ("CODEX_THREAD_ID",)
    session_variable = "CODEX_SESSION_ID"  # the root thread, in a sub-agent's commands too
    programs = ("codex",)
    packages = ("@openai/codex",)
    resume_arguments = ("codex", "resume")
    hook_events = ("SessionStart", "UserPromptSubmit", "Stop")
    hook_turn_field = "turn_id"
    hook_roles = {NOTIFY_ROLE: "notify"}
    limits_advice = "It logs them with each call once you sign in with ChatGPT, not an API key."
    instruction_files = ("AGENTS.md", "AGENTS.override.md")
    own_tools = (
        "apply_patch", "exec", "exec_command", "shell", "shell_command", "update_plan",
        "view_image", "web_search", "write_stdin",
    )  # fmt: skip

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        xcode = f"{user_home(environment)}/Library/Developer/Xcode/CodingAssistant/codex"
        return [self.home(environment), *filter(os.path.isdir, [xcode])]

    def is_shared_server(self, command: list[str]) -> bool:
        listens = any(word.startswith(("unix://", "ws://")) for word in command[1:])
        return listens and "app-server" in command


SPEC = CodexSpec()
