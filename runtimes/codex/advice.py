"""The commands and settings with which a user of Codex acts on a finding."""

import shlex
from collections.abc import Sequence

from agentteam.runtimes.advice import Action, Advice

_IN_CONFIG = "At the top of ~/.codex/config.toml:"


class CodexAdvice(Advice):
    new_command, compact_command = "/new", "/compact"

    def compact_at(self, tokens: int) -> Action:
        setting = f"model_auto_compact_token_limit = {tokens}"
        return Action(f"Compact at {tokens // 1000}k tokens. {_IN_CONFIG}", setting)

    def remove_servers(self, names: Sequence[str]) -> Action:
        commands = "; ".join(shlex.join(["codex", "mcp", "remove", name]) for name in names)
        if any("_" in name for name in names):  # the log writes a hyphen as an underscore
            return Action("Remove with this, spelt as in `codex mcp list`:", commands)
        return Action("Remove with:", commands)

    def remove_skills(self, names: Sequence[str]) -> Action:
        return Action("Turn each off in Codex, under Enable/Disable Skills in:", "/skills")

    def limit_results(self, tool: str, tokens: int) -> Action:
        return Action(f"Cut long output. {_IN_CONFIG}", f"tool_output_token_limit = {tokens}")

    def set_subagent_model(self, model: str, types: Sequence[str]) -> Action:
        if types and types[0] == "review":
            return Action(f"Try a cheaper one. {_IN_CONFIG}", f'review_model = "{model}"')
        setting = f'default_subagent_model = "{model}"'
        return Action("Try a cheaper one. Under [agents] in ~/.codex/config.toml:", setting)


ADVICE = CodexAdvice
