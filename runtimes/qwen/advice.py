"""The commands and settings with which a user of Qwen Code acts on a finding."""

from agentteam.runtimes.advice import CHARACTERS_PER_TOKEN, Action, Advice


class QwenAdvice(Advice):
    new_command, compact_command = "/clear", "/compress"

    def inspect_start(self) -> Action:
        return Action("See which files and servers to trim, in a new session:", "/context detail")

    def limit_results(self, tool: str, tokens: int) -> Action:
        if tool != "run_shell_command":
            return super().limit_results(tool, tokens)
        setting = f'"tools": {{"truncateToolOutputThreshold": {tokens * CHARACTERS_PER_TOKEN}}}'
        return Action("Cut long output. In ~/.qwen/settings.json:", setting)


ADVICE = QwenAdvice
