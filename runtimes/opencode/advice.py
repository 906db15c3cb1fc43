"""The commands and settings with which a user of OpenCode acts on a finding."""

from agentteam.runtimes.advice import Action, Advice

_BYTES_PER_TOKEN = 3


class OpenCodeAdvice(Advice):
    def compact_before_break(self) -> Action:
        return Action("Use /new for new work after a break, or before it run:", "/compact")

    def limit_results(self, tool: str, tokens: int) -> Action:
        if tool == "read":  # it has a limit of its own
            return super().limit_results(tool, tokens)
        setting = f'"tool_output": {{"max_bytes": {tokens * _BYTES_PER_TOKEN}}}'
        return Action("Send long output to a file. In opencode.json:", setting)


ADVICE = OpenCodeAdvice
