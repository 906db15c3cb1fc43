"""What the rest of the product needs to know about OpenCode."""

from __future__ import annotations

import os

from agentteam.runtimes.spec import RuntimeSpec, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class OpenCodeSpec(RuntimeSpec):
    name = "opencode"
    title = "OpenCode"
    other_log_variables = ("XDG_DATA_HOME", "OPENCODE_DB")
    relative_variables = ("OPENCODE_DB",)
    log_folders = ("storage/message",)
    watched_endings = (".json", ".db", ".db-wal")
    agent_markers = ("OPENCODE",)
    session_variable = "AGENTTEAM_OPENCODE_SESSION"  # OpenCode has none, so our plugin sets this
    programs = ("opencode",)
    packages = ("opencode-ai",)
    resume_arguments = ("opencode", "--session")
    hook_roles = {"opencode": "listener"}
    instruction_files = ("AGENTS.md", "CLAUDE.md")
    own_tools = (
        "apply_patch", "bash", "edit", "glob", "grep", "list", "read", "skill", "task",
        "todowrite", "webfetch", "websearch", "write",
    )  # fmt: skip

    def home(self, environment: Mapping[str, str]) -> str:
        config = environment.get("XDG_CONFIG_HOME") or f"{user_home(environment)}/.config"
        return os.path.join(config, "opencode")

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        data = environment.get("XDG_DATA_HOME") or f"{user_home(environment)}/.local/share"
        roots = [f"{data}/opencode"]
        if database := environment.get("OPENCODE_DB"):
            roots.append(os.path.join(roots[0], database))
        return roots


SPEC = OpenCodeSpec()
