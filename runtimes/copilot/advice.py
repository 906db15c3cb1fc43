"""The commands with which a user of Copilot CLI acts on a finding."""

from collections.abc import Sequence

from agentteam.runtimes.advice import Action, Advice


class CopilotAdvice(Advice):
    new_command, compact_command = "/new", "/compact"

    def remove_skills(self, names: Sequence[str]) -> Action:
        return Action("Turn each off in Copilot CLI, with:", "/skills")

    def inspect_start(self) -> Action:
        return Action("See which files and servers to trim, in a new session:", "/context")

    def reads_files(self, tool: str) -> bool:
        return tool == "view"  # `read_bash` and `read_agent` fetch the output of a job

    def set_subagent_model(self, model: str, types: Sequence[str]) -> Action:
        return Action(f"Try {model} for them, in:", "/subagents")


ADVICE = CopilotAdvice
