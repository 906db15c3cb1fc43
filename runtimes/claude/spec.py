"""What the rest of the product needs to know about Claude Code."""

from __future__ import annotations

import os

from agentteam.runtimes.spec import RuntimeSpec, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Folders of the desktop app, in which each session has a home of its own.
DESKTOP_SESSIONS = ("local-agent-mode-sessions", "claude-code-sessions")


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
    install_folders = ("claude/versions", "@anthropic-ai/claude-agent-sdk")
    resume_arguments = ("claude", "--resume")
    # A turn that no prompt began still ends with Stop. SessionStart would add lines to stream-json.
    hook_events = ("UserPromptSubmit", "PreCompact", "Stop")
    hook_turn_field = "prompt_id"
    limits_advice = (
        "With a subscription, it gives them to the status line: "
        "`agentteam token setup claude --statusline`."
    )
    gap_advice = {
        "partial_output": "An interrupted call's final output is in no log, nor is that of some "
        "sub-agents' calls.",
        "unlogged_compaction": "Current releases add it when the session exits normally. Older "
        "ones never log it.",
    }
    instruction_files = ("CLAUDE.md", "AGENTS.md")
    own_tools = (
        "agent", "bash", "edit", "glob", "grep", "notebookedit", "read", "skill", "task",
        "todowrite", "toolsearch", "webfetch", "websearch", "write",
    )  # fmt: skip

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        home, user = self.home(environment), user_home(environment)
        config = environment.get("XDG_CONFIG_HOME") or f"{user}/.config"
        if not environment.get(self.home_variable):
            homes = [home, f"{config}/claude"]
        else:  # other usage tools read the variable as a list; Claude Code itself does not
            homes = [home] if os.path.isdir(home) else [part.strip() for part in home.split(",")]
        # Xcode and the desktop app run Claude Code with homes of their own.
        embedded = [f"{user}/Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"]
        for apps in (f"{user}/Library/Application Support", config):
            for app in ("Claude", "Claude-3p"):
                embedded += [f"{apps}/{app}/{sessions}" for sessions in DESKTOP_SESSIONS]
        return [*homes, *filter(os.path.isdir, embedded)]


SPEC = ClaudeSpec()
