"""What the rest of the product needs to know about GitHub Copilot CLI."""

from agentteam.runtimes.spec import RuntimeSpec


class CopilotSpec(RuntimeSpec):
    name = "copilot"
    title = "Copilot CLI"
    home_variable = "COPILOT_HOME"
    default_home = ".copilot"
    log_folders = ("session-state",)
    watched_endings = (".jsonl", ".db", ".db-wal")
    agent_markers = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID")
    session_variable = "COPILOT_AGENT_SESSION_ID"
    programs = ("copilot",)
    packages = ("@github/copilot",)
    resume_arguments = ("copilot", "--resume")
    hook_events = ("userPromptSubmitted", "preCompact")
    hook_session_field = "sessionId"
    # No hook names a turn. But the log repeats each hook's input, so its time serves as a name.
    hook_turn_field = "timestamp"
    instruction_files = ("AGENTS.md", "CLAUDE.md", "copilot-instructions.md")
    own_tools = (
        "apply_patch", "bash", "create", "edit", "glob", "grep", "powershell", "read_agent",
        "read_bash", "rg", "skill", "sql", "task", "view", "web_fetch", "web_search",
    )  # fmt: skip

    def turn_name(self, session: str, turn: str) -> str:
        return f"{session}/{turn}"


SPEC = CopilotSpec()
