"""The actions that findings advise, in words that suit any runtime.

A runtime's folder may have an `advice.py` whose `ADVICE` is a subclass of `Advice`, with the
runtime's own commands and settings. Keep a text to about 65 characters if it has something to copy.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .registry import RUNTIMES
from .spec import RuntimeSpec


class Action(NamedTuple):
    """One thing for the user to do."""

    text: str  # holds nothing from the user's logs
    copy: str | None = None  # the command or setting that the text leads up to


class Advice:
    """The general actions. The product only ever prints an action, and never takes it."""

    def __init__(self, spec: RuntimeSpec) -> None:
        self.spec = spec

    def set_cache_lifetime(self, lifetime: str, *, for_subagents: bool) -> Action | None:
        """Set the lifetime to `5m` or `1h`. None if the runtime has no such setting."""
        return None

    def turn_on_caching(self) -> Action:
        return Action("Turn on prompt caching at the provider, and at any gateway in between.")

    def compact_before_break(self) -> Action:
        return Action("Compact before a break, or begin a new session after it.")

    def compact_at(self, tokens: int) -> Action:
        return Action(f"Compact, or begin a new session, at {tokens // 1000}k tokens.")

    def remove_servers(self, names: Sequence[str]) -> Action:
        return Action("Remove or disable each in the runtime's MCP settings.")

    def remove_skills(self, names: Sequence[str]) -> Action:
        return Action("Move each out of the skills folder, or into the project that needs it.")

    def remove_subagent_types(self, names: Sequence[str]) -> Action:
        return Action("Move each out of the agents folder, or into the project that needs it.")

    def inspect_start(self) -> Action:
        """Find out what is in a starting context that the log does not itemize."""
        return Action(f"Shorten {self._instructions}, and disable MCP servers that you rarely use.")

    def limit_results(self, tool: str, tokens: int) -> Action:
        if "read" in tool.lower():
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
