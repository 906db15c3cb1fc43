"""The actions that findings advise, in words that suit any runtime.

A runtime's folder may have an `advice.py` whose `ADVICE` is a subclass of `Advice`, with the
runtime's own commands and settings. Keep a text to about 65 characters if it has something to copy.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .registry import RUNTIMES
from .spec import RuntimeSpec

CHARACTERS_PER_TOKEN = 3  # for settings that limit a tool's output by its length


class Action(NamedTuple):
    """One thing for the user to do."""

    text: str  # holds nothing from the user's logs
    copy: str | None = None  # the command or setting that the text leads up to


class Advice:
    """The general actions. The product only ever prints an action, and never takes it."""

    # What a user types in the runtime to begin a new session, and to compact this one
    new_command = compact_command = ""

    def __init__(self, spec: RuntimeSpec) -> None:
        self.spec = spec

    def set_cache_lifetime(self, lifetime: str, *, for_subagents: bool) -> Action | None:
        """Set the lifetime to `5m` or `1h`. None if the runtime has no such setting."""
        return None

    def turn_on_caching(self) -> Action:
        return Action("Turn on prompt caching at the provider, and at any gateway in between.")

    def compact_before_break(self) -> Action:
        if not self.compact_command:
            return Action("Compact before a break, or begin a new session after it.")
        text = f"Use {self.new_command} for new work after a break, or before it run:"
        return Action(text, self.compact_command)

    def compact_at(self, tokens: int) -> Action:
        size = f"{tokens // 1000}k tokens"
        if not self.compact_command:
            return Action(f"Compact, or begin a new session, at {size}.")
        return Action(f"At {size}, use {self.new_command} or run:", self.compact_command)

    def remove_servers(self, names: Sequence[str]) -> Action:
        return Action("Remove or disable each in the runtime's MCP settings.")

    def remove_skills(self, names: Sequence[str]) -> Action:
        return Action("Move each out of the skills folder, or into the project that needs it.")

    def remove_subagent_types(self, names: Sequence[str]) -> Action:
        return Action("Move each out of the agents folder, or into the project that needs it.")

    def inspect_start(self) -> Action:
        """Find out what is in a starting context that the log does not itemize."""
        return Action(f"Shorten {self._instructions}, and disable MCP servers that you rarely use.")

    def reads_files(self, tool: str) -> bool:
        return "read" in tool.lower()

    def limit_results(self, tool: str, tokens: int) -> Action:
        if self.reads_files(tool):
            return self.add_rule("Search first, then read only the lines that you need.")
        return self.add_rule("Filter long output, or save it to a file and search that.")

    def set_subagent_model(self, model: str, types: Sequence[str]) -> Action:
        """Give sub-agents another model. `types` has those that the log names, dearest first."""
        return Action(f"Try {model} in the sub-agents' definitions.")

    def add_rule(self, rule: str) -> Action:
        """Tell the model how to work."""
        return Action(f"Add to {self._instructions}:", rule)

    @property
    def _instructions(self) -> str:
        return next(iter(self.spec.instruction_files), "the instruction file")


def advice_for(runtime: str) -> Advice:
    spec = RUNTIMES[runtime]
    advice: type[Advice] = spec.load("advice").ADVICE if spec.has("advice") else Advice
    return advice(spec)
