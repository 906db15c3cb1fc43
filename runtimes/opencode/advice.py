"""The commands and settings with which a user of OpenCode acts on a finding."""

from agentteam.runtimes.advice import CHARACTERS_PER_TOKEN, Action, Advice


class OpenCodeAdvice(Advice):
    new_command, compact_command = "/new", "/compact"

    def limit_results(self, tool: str, tokens: int) -> Action:
        if tool == "read":  # it has a limit of its own
            return super().limit_results(tool, tokens)
        setting = f'"tool_output": {{"max_bytes": {tokens * CHARACTERS_PER_TOKEN}}}'
        return Action("Send long output to a file. In opencode.json:", setting)


ADVICE = OpenCodeAdvice
