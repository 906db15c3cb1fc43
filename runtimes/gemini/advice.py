"""The commands and settings with which a user of Gemini CLI acts on a finding."""

import json
from collections.abc import Sequence

from agentteam.runtimes.advice import CHARACTERS_PER_TOKEN, Action, Advice

from .spec import CONTEXT_SIZE

_IN_SETTINGS = "In ~/.gemini/settings.json:"


class GeminiAdvice(Advice):
    new_command, compact_command = "/clear", "/compress"

    def compact_at(self, tokens: int) -> Action:
        setting = f'"model": {{"compressionThreshold": {tokens / CONTEXT_SIZE:.2g}}}'
        return Action(f"Compact at about {tokens // 1000}k tokens. {_IN_SETTINGS}", setting)

    def limit_results(self, tool: str, tokens: int) -> Action:
        if tool != "run_shell_command" and not tool.startswith("mcp_"):  # it cuts no other tool's
            return super().limit_results(tool, tokens)
        setting = f'"tools": {{"truncateToolOutputThreshold": {tokens * CHARACTERS_PER_TOKEN}}}'
        return Action(f"Send long output to a file. {_IN_SETTINGS}", setting)

    def set_subagent_model(self, model: str, types: Sequence[str]) -> Action:
        if not types:
            return super().set_subagent_model(model, types)
        overrides = json.dumps({"overrides": {types[0]: {"modelConfig": {"model": model}}}})
        return Action(f"Try a cheaper one. {_IN_SETTINGS}", f'"agents": {overrides}')


ADVICE = GeminiAdvice
