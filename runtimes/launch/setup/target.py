"""What a runtime's `setup.py` declares: the file that `setup` edits, and what goes into it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from agentteam.runtimes.registry import RUNTIMES
from agentteam.runtimes.spec import RuntimeSpec

Environment = Mapping[str, str]
# Notes on how a file was before the first `setup`, so that removal takes out no more than was
# added. It is kept as JSON in the state folder, and is empty if that copy has been lost.
Receipt = dict[str, Any]


class Addition(Protocol):
    """One thing that `setup` puts into a settings file, such as our hooks or a status line.

    `text` is the file's content without a byte order mark. Methods raise ValueError, with the
    cause, for text that they cannot edit.
    """

    def commands(self, text: str) -> list[list[str]]:
        """Return the command lines that it has installed, each starting with the interpreter.

        It never raises, and returns none if the addition is not there.
        """

    def add(self, text: str | None, state_folder: str, receipt: Receipt) -> str:
        """Return the text with the addition, made or brought up to date. None is a new file."""

    def remove(self, text: str, receipt: Receipt) -> str:
        """Return the text without the addition."""


@dataclass(frozen=True)
class Target:
    """How one runtime is set up. `runtimes/<name>/setup.py` exports one as `TARGET`."""

    spec: RuntimeSpec
    file: str  # relative to the runtime's home
    additions: tuple[Addition, ...]
    # Why the hooks would not run, or would do harm, as a clause. `setup` then refuses.
    obstacle: Callable[[Environment], str | None] = lambda _: None
    # What the user should know after `setup`.
    notes: Callable[[Environment], list[str]] = lambda _: []
    status_line: Addition | None = None  # added only by `setup --statusline`

    def path(self, environment: Environment) -> Path:
        return Path(self.spec.home(environment), self.file)

    def commands(self, text: str) -> list[list[str]]:
        """Return the command lines of ours that a settings file holds."""
        return [command for addition in self.everything for command in addition.commands(text)]

    @property
    def everything(self) -> tuple[Addition, ...]:
        return (*self.additions, *filter(None, [self.status_line]))


def targets() -> dict[str, Target]:
    """Return the target of each runtime that can be set up."""
    return {name: spec.load("setup").TARGET for name, spec in RUNTIMES.items() if spec.has("setup")}
