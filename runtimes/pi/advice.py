"""The commands with which a user of pi acts on a finding."""

from collections.abc import Sequence

from agentteam.runtimes.advice import Action, Advice


class PiAdvice(Advice):
    new_command, compact_command = "/new", "/compact"

    def remove_servers(self, names: Sequence[str]) -> Action:
        return Action("Disable each in pi, with:", "/mcp")

    def remove_skills(self, names: Sequence[str]) -> Action:
        return Action("In the front matter of each SKILL.md:", "disable-model-invocation: true")


ADVICE = PiAdvice
