"""The block ledger: what was put into context, and how many root calls carried it."""

from collections.abc import Iterator, Sequence
from typing import Literal, cast

from agentteam.core import limits
from agentteam.core.model import blocks
from agentteam.core.model.blocks import BlockClass
from agentteam.core.model.quality import State
from agentteam.reports.analysis.model import (
    ContextSizes,
    Ledger,
    LedgerRow,
    Opportunity,
    ToolOutput,
)

from .grouping import Calls, Owner


class _Row:
    __slots__ = ("calls", "declared", "exposure", "materialized", "uses")

    def __init__(self) -> None:
        self.materialized = self.exposure = self.calls = self.uses = 0
        self.declared = True

    @property
    def size(self) -> int:
        return round(self.exposure / self.calls) if self.calls else self.materialized


class ContextUse:
    """The context of some Runs and sessions together."""

    def __init__(self, owners: Sequence[Owner]) -> None:
        self._calls = Calls(each for owner in owners for each in owner.root)
        self._rows: dict[tuple[str, str], _Row] = {}
        for use in (use for owner in owners for use in owner.blocks):
            if (row := self._rows.get((use.kind, use.block))) is None:
                row = self._rows[use.kind, use.block] = _Row()
            row.materialized += use.materialized
            row.exposure += use.exposure
            row.calls += use.calls
            row.uses += use.uses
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
        if not self._blocks and not self._whole:
            return "unsupported"
        complete = self._declared or 0 < self._calls.exposed == self._calls.observations
        return None if complete else "limited"

    @property
    def exposure_state(self) -> State | None:
        calls = self._calls
        if not calls.exposed and not any(row.calls for row in self._of("controllable")):
            return "unsupported"
        return None if calls.exposed == calls.observations else "limited"

    def sizes(self) -> ContextSizes:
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
        return Ledger(
            truncated=max(len(rows), len(tools)) > most,
            blocks=rows[:most],
            tool_output=tools[:most],
            input=input,
            unexplained=input - explained if input is not None and explained else None,
        )

    def opportunities(self) -> list[Opportunity]:
        controllable = [
            (id, row)
            for (kind, id), row in sorted(self._blocks.items(), key=_largest_first)
            if kind == "controllable" and row.exposure
        ]
        top = [
            self._opportunity("exposure", *each) for each in controllable[: limits.OPPORTUNITIES]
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
        """Zero only where every call's context is known, and none held the block."""
        calls = self._calls
        return row.exposure if row.calls or 0 < calls.exposed == calls.observations else None


def _largest_first(item: tuple[tuple[str, str], _Row]) -> tuple[int, int, tuple[str, str]]:
    return -item[1].exposure, -item[1].materialized, item[0]
