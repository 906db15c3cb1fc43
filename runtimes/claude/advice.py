"""The commands and settings with which a user of Claude Code acts on a finding."""

import shlex
from collections.abc import Sequence

from agentteam.runtimes.advice import CHARACTERS_PER_TOKEN, Action, Advice

_IN_SETTINGS = "In ~/.claude/settings.json:"
_COMPACTION_RESERVE = 33_000  # it compacts this many tokens before the end of its window
# `claude mcp remove` does not know the servers of a claude.ai account or of a plugin.
_NOT_IN_CONFIG = ("claude_ai_", "plugin_")
# The sub-agent types that it ships, which have no file. The variable does not move the second sort.
_WITHOUT_A_MODEL, _INHERITING = ("general-purpose", "claude"), ("Explore", "Plan")


class ClaudeAdvice(Advice):
    new_command, compact_command = "/clear", "/compact"

    def set_cache_lifetime(self, lifetime: str, *, for_subagents: bool) -> Action:
        setting = "subagentPromptCacheTtl" if for_subagents else "promptCacheTtl"
        span = "an hour" if lifetime == "1h" else "five minutes"
        return Action(f"Keep it for {span}. {_IN_SETTINGS}", f'"{setting}": "{lifetime}"')

    def turn_on_caching(self) -> Action:
        return Action("Unset DISABLE_PROMPT_CACHING, and check that any gateway supports caching.")

    def compact_at(self, tokens: int) -> Action:
        setting = f'"autoCompactWindow": {tokens + _COMPACTION_RESERVE}'
        return Action(f"Compact at {tokens // 1000}k tokens. {_IN_SETTINGS}", setting)

    def remove_servers(self, names: Sequence[str]) -> Action:
        if any(name.startswith(_NOT_IN_CONFIG) for name in names):
            return Action("Disable each in Claude Code, with:", "/mcp")
        commands = [shlex.join(["claude", "mcp", "remove", name]) for name in names]
        return Action("Remove with:", "; ".join(commands))

    def remove_skills(self, names: Sequence[str]) -> Action:
        if any(":" in name for name in names):
            return Action("Disable their plugins with /plugin, and the others with:", "/skills")
        return Action("Turn each off in Claude Code, with:", "/skills")

    def remove_subagent_types(self, names: Sequence[str]) -> Action:
        return Action("Move each out of .claude/agents, or disable its plugin with /plugin.")

    def inspect_start(self) -> Action:
        return Action("See which files and servers to trim, in a new session:", "/context")

    def limit_results(self, tool: str, tokens: int) -> Action:
        if tool == "Bash":
            setting = f'"bashOutputMaxChars": {tokens * CHARACTERS_PER_TOKEN}'
        elif tool.startswith("mcp__"):
            setting = f'"env": {{"MAX_MCP_OUTPUT_TOKENS": "{tokens}"}}'
        elif tool in ("Agent", "Task", "TaskOutput"):
            return self.add_rule("Ask each sub-agent for a report of at most 1,000 words.")
        else:
            return super().limit_results(tool, tokens)
        return Action(f"Send long output to a file. {_IN_SETTINGS}", setting)

    def set_subagent_model(self, model: str, types: Sequence[str]) -> Action:
        if "sonnet" not in model:
            return super().set_subagent_model(model, types)
        dearest = types[0] if types else _WITHOUT_A_MODEL[0]
        if dearest in _INHERITING:
            return self.add_rule("Start Explore and Plan sub-agents with the model sonnet.")
        if dearest not in _WITHOUT_A_MODEL:
            return Action("Try Sonnet. In each one's file in .claude/agents:", "model: sonnet")
        setting = '"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "sonnet"}'
        return Action(f"Try Sonnet for them. {_IN_SETTINGS}", setting)


ADVICE = ClaudeAdvice
