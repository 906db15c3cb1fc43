"""The block ledger: what was put into context, and how many root calls carried it."""

from collections.abc import Iterator, Sequence
from typing import Literal, cast

from agentteam.core import limits
from agentteam.core.model import blocks
from agentteam.core.model.blocks import BlockClass
from agentteam.core.model.quality import State

from .grouping import Owner, root_calls
from .model import (
    ContextSizes,
    Ledger,
    LedgerRow,
    Opportunity,
    ToolOutput,
)


class _Row:
    """The sums for one block, over several Runs and sessions."""

    __slots__ = ("calls", "declared", "exposure", "materialized", "owners", "uses")

    def __init__(self) -> None:
        self.materialized = self.exposure = self.calls = self.uses = self.owners = 0
        self.declared = True

    @property
    def size(self) -> int:
        """The mean size in the calls that held the block, or else in its Runs and sessions."""
        if self.calls:
            return round(self.exposure / self.calls)
        return round(self.materialized / max(self.owners, 1))


class ContextUse:
    """The context of some Runs and sessions together."""

    def __init__(self, owners: Sequence[Owner]) -> None:
        self._calls = root_calls(owners)
        self._rows: dict[tuple[str, str], _Row] = {}
        for use in (use for owner in owners for use in owner.blocks):
            if (row := self._rows.get((use.kind, use.block))) is None:
                row = self._rows[use.kind, use.block] = _Row()
            row.materialized += use.materialized
            row.exposure += use.exposure
            row.calls += use.calls
            row.uses += use.uses
            row.owners += bool(use.materialized)
            row.declared &= bool(use.declared)
        self._blocks = {
            (kind, id): row
            for (kind, id), row in self._rows.items()
            if kind not in ("conversation", "listed") and (row.materialized or row.calls)
        }
        # Whether a class with no block is empty, or only unknown.
        self._declared = any(row.declared for row in self._blocks.values())
        self._whole = bool(self._calls.exposed) or self._declared

    @property
    def sizes_state(self) -> State | None:
        """Why the sizes are missing or short, or None if they are complete."""
        if not self._blocks and not self._whole:
            return "unsupported"
        complete = self._declared or 0 < self._calls.exposed == self._calls.observations
        return None if complete else "limited"

    @property
    def exposure_state(self) -> State | None:
        """Why exposure is missing or short, or None if it is complete (C3)."""
        calls = self._calls
        if not calls.exposed and not any(row.calls for row in self._of("controllable")):
            return "unsupported"
        return None if calls.exposed == calls.observations else "limited"

    def sizes(self) -> ContextSizes:
        """Add up the blocks by class."""

        def materialized(rows: list[_Row]) -> int | None:
            return sum(row.materialized for row in rows) if rows or self._whole else None

        exposure = sum(row.exposure for row in self._of("controllable"))
        return ContextSizes(
            compiled=materialized(list(self._blocks.values())),
            controllable=materialized(self._of("controllable")),
            required_payload=materialized(self._of("required_payload")),
            controllable_exposure=None if self.exposure_state == "unsupported" else exposure,
        )

    def ledger(self, most: int = limits.LEDGER_ROWS) -> Ledger:
        """List the `most` largest blocks and tools."""
        rows = [
            LedgerRow(
                id=id,
                kind=cast(BlockClass, kind),
                declared=row.declared,
                size=row.size,
                materialized=row.materialized,
                exposure=self._exposure(row),
                calls=None if self._exposure(row) is None else row.calls,
            )
            for (kind, id), row in sorted(self._blocks.items(), key=_largest_first)
        ]
        tools = [
            ToolOutput(
                tool=id.removeprefix(blocks.TOOL),
                materialized=row.materialized,
                exposure=self._exposure(row),
            )
            for (kind, id), row in sorted(self._rows.items(), key=_largest_first)
            if kind == "conversation"
        ]
        input = self._calls.input if self._calls.observations else None
        explained = sum(row.exposure for row in self._rows.values())
        states = {"materialized": self.sizes_state, "exposure": self.exposure_state}
        return Ledger(
            limited=[key for key, state in states.items() if state],
            truncated=max(len(rows), len(tools)) > most,
            blocks=rows[:most],
            tool_output=tools[:most],
            input=input,
            unexplained=input - explained if input is not None and explained else None,
        )

    def opportunities(self) -> list[Opportunity]:
        """List the controllable blocks with the most exposure, then those never used."""
        controllable = [
            (id, row)
            for (kind, id), row in sorted(self._blocks.items(), key=_largest_first)
            if kind == "controllable" and row.exposure
        ]
        top = [
            self._opportunity("exposure", id, row)
            for id, row in controllable[: limits.OPPORTUNITIES]
        ]
        return [*top, *list(self._unused(controllable))[: limits.LEDGER_ROWS]]

    def _unused(self, controllable: list[tuple[str, _Row]]) -> Iterator[Opportunity]:
        # OpenCode names a server's tools `<server>_<tool>`.
        called = [id.removeprefix(blocks.TOOL) for kind, id in self._rows if kind == "conversation"]
        for id, row in controllable:
            if id.startswith(blocks.MCP) and not (row.uses or row.declared):
                prefix = f"{id.removeprefix(blocks.MCP)}_"
                if not any(tool.removeprefix("mcp__").startswith(prefix) for tool in called):
                    yield self._opportunity("unused_mcp_server", id, row)
        loaded = {id for kind, id in self._blocks}
        loaded |= {id for (kind, id), row in self._rows.items() if kind != "listed" and row.uses}
        for (kind, id), row in sorted(self._rows.items(), key=_largest_first):
            # A plugin's skill is listed as `plugin:name`, and loaded from a folder called `name`.
            if kind == "listed" and not {id, blocks.SKILL + id.rpartition(":")[2]} & loaded:
                size = row.materialized // max(row.uses, 1)
                yield Opportunity(
                    kind="unused_skill", id=id, size=size, exposure=None, share_of_input=None
                )

    def _opportunity(
        self, kind: Literal["exposure", "unused_mcp_server"], id: str, row: _Row
    ) -> Opportunity:
        return Opportunity(
            kind=kind,
            id=id,
            size=row.size,
            exposure=row.exposure,
            share_of_input=round(row.exposure / self._calls.input, 6)
            if self._calls.input
            else None,
        )

    def _of(self, wanted: str) -> list[_Row]:
        return [row for (kind, _), row in self._blocks.items() if kind == wanted]

    def _exposure(self, row: _Row) -> int | None:
        """Return a block's exposure, which is zero only if every call's context is known."""
        calls = self._calls
        return row.exposure if row.calls or 0 < calls.exposed == calls.observations else None


def _largest_first(item: tuple[tuple[str, str], _Row]) -> tuple[int, int, tuple[str, str]]:
    return -item[1].exposure, -item[1].materialized, item[0]
