"""The commands that a comparison suggests, which depend on where its two sides came from."""

import shlex
from itertools import takewhile
from typing import Protocol

from agentteam.reports.portable.ids import is_hashed

from .pair import Pair


class NextSteps(Protocol):
    """Words the advice for two files, or for two local Runs."""

    def declaring(self, variable: str) -> str:
        """The command that declares `variable` as the changed one."""

    def raw_figures(self) -> str:
        """A sentence that says how to see each side's own figures."""


class FromFiles:
    """The steps for two exports. Declarations are a part of a file, so each is made again."""

    def declaring(self, variable: str) -> str:
        declaration = f"--changed-variable {shlex.quote(variable)} --outcome success"
        return f"agentteam token analyze --run REF --export FILE {declaration}"

    def raw_figures(self) -> str:
        return "Each side's raw figures are under `summary` in its file."


def variable_to_declare(pair: Pair) -> str | None:
    """The one id or prefix that covers every block that differs, if there is one.

    An id whose name is not known here gives way to its readable prefix.
    """
    ids = [pair.names.get(block, block).split(".") for block in pair.differing_blocks()]
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*ids, strict=False))
    segments = [column[0] for column in shared]
    while is_hashed(".".join(segments)):
        segments.pop()
    variable = ".".join(segments)
    return variable if variable and variable.isprintable() else None
