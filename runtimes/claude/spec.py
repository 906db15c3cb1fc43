"""What the rest of the product needs to know about Claude Code."""

from __future__ import annotations

import os

from agentteam.runtimes.spec import RuntimeSpec, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class ClaudeSpec(RuntimeSpec):
    name = "claude"
    title = "Claude Code"
    home_variable = "CLAUDE_CONFIG_DIR"
    default_home = ".claude"
    other_log_variables = ("XDG_CONFIG_HOME",)
    log_folders = ("projects",)
    agent_markers = ("CLAUDECODE",)
    session_variable = "CLAUDE_CODE_SESSION_ID"
    programs = ("claude",)
    packages = ("@anthropic-ai/claude-code",)
    resume_arguments = ("claude", "--resume")
    # A turn that no prompt began still ends with Stop. SessionStart would add lines to stream-json.
    hook_events = ("UserPromptSubmit", "PreCompact", "Stop")
    hook_turn_field = "prompt_id"
    instruction_files = ("CLAUDE.md", "AGENTS.md")
    own_tools = (
        "agent", "bash", "edit", "glob", "grep", "notebookedit", "read", "skill", "task",
        "todowrite", "toolsearch", "webfetch", "websearch", "write",
    )  # fmt: skip

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        home = self.home(environment)
        if not environment.get(self.home_variable):
            config = environment.get("XDG_CONFIG_HOME") or f"{user_home(environment)}/.config"
            return [home, f"{config}/claude"]
        # Other usage tools read the variable as a list. Claude Code itself does not.
        return [home] if os.path.isdir(home) else [part.strip() for part in home.split(",")]


SPEC = ClaudeSpec()
