"""The block ledger: what was put into context, and how many root calls carried it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, cast

from agentteam.core import estimator, limits
from agentteam.core.model import blocks
from agentteam.core.model.blocks import BlockClass
from agentteam.core.model.offers import unused
from agentteam.core.model.quality import State
from agentteam.queries.detail import BlockUse

from .grouping import Owner, root_calls
from .model import (
    ContextSizes,
    Estimator,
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
    """The context of some Runs and sessions together, in the sizes of one estimator (C5).

    That is the estimator whose label is given, or else the one that sized most of the context.
    """

    def __init__(self, owners: Sequence[Owner], label: str | None = None) -> None:
        self._owners, self._calls = owners, root_calls(owners)
        self._uses = [use for owner in owners for use in owner.blocks]
        sized = [use for use in self._uses if use.materialized or use.calls]
        self._label = _main_estimator(sized) if label is None else label
        self.label = self._label if sized else None  # None if nothing has a size
        self._apart = [use for use in sized if use.estimator != self._label]
        self._rows: dict[tuple[str, str], _Row] = {}
        for use in (use for use in self._uses if use.estimator == self._label):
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
    def is_mixed(self) -> bool:
        """Whether some blocks are left out, because another estimator sized them."""
        return any(map(_is_block, self._apart))

    @property
    def sizes_state(self) -> State | None:
        """Why the sizes are missing or short, or None if they are complete."""
        if not self._blocks and not self._whole:
            return "unsupported"
        complete = self._declared or 0 < self._calls.exposed == self._calls.observations
        return None if complete and not self.is_mixed else "limited"

    @property
    def exposure_state(self) -> State | None:
        """Why exposure is missing or short, or None if it is complete (C3)."""
        calls = self._calls
        if not calls.exposed and not any(row.calls for row in self._of("controllable")):
            return "unsupported"
        return None if calls.exposed == calls.observations and not self.is_mixed else "limited"

    def sizes(self) -> ContextSizes:
        """Add up the blocks by class."""

        def materialized(rows: list[_Row]) -> int | None:
            is_known = rows or (self._whole and not self.is_mixed)
            return sum(row.materialized for row in rows) if is_known else None

        exposure = sum(row.exposure for row in self._of("controllable"))
        return ContextSizes(
            compiled=materialized(list(self._blocks.values())),
            controllable=materialized(self._of("controllable")),
            required_payload=materialized(self._of("required_payload")),
            controllable_exposure=None if self.exposure_state == "unsupported" else exposure,
            estimator=self._estimator(),
        )

    def ledger(self, most: int = limits.LEDGER_ROWS) -> Ledger:
        """List the `most` largest blocks and tools, and apart from them other estimators'."""
        ledger = self._own_ledger(most)
        labels = sorted({use.estimator for use in self._apart})
        ledger.others = [ContextUse(self._owners, label)._own_ledger(most) for label in labels]
        return ledger

    def _own_ledger(self, most: int) -> Ledger:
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
        is_whole = explained and not any(use.exposure for use in self._apart)
        states = {"materialized": self.sizes_state, "exposure": self.exposure_state}
        return Ledger(
            estimator=self._estimator(),
            limited=[key for key, state in states.items() if state],
            truncated=max(len(rows), len(tools)) > most,
            blocks=rows[:most],
            tool_output=tools[:most],
            input=input,
            unexplained=input - explained if input is not None and is_whole else None,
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
        """Yield the servers and skills that no conversation used, sub-agents included (E6)."""
        used = {
            use.block
            for use in self._uses
            if use.kind != "listed" and (use.uses or not use.block.startswith(blocks.MCP))
        }
        used.update(*(_servers_of(id) for id in list(used) if id.startswith(blocks.TOOL)))
        servers = {id: row for id, row in controllable if id.startswith(blocks.MCP)}
        for id in unused(servers, used):
            if not servers[id].declared:
                yield self._opportunity("unused_mcp_server", id, servers[id])
        rows = sorted(self._rows.items(), key=_largest_first)
        listed = {id: row for (kind, id), row in rows if kind == "listed"}
        for id in unused(listed, used):
            size = listed[id].materialized // max(listed[id].uses, 1)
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

    def _estimator(self) -> Estimator:
        name, version = estimator.name_and_version(self._label)
        return Estimator(name=name, version=version)

    def _of(self, wanted: str) -> list[_Row]:
        return [row for (kind, _), row in self._blocks.items() if kind == wanted]

    def _exposure(self, row: _Row) -> int | None:
        """Return a block's exposure, which is zero only if every call's context is known."""
        calls = self._calls
        return row.exposure if row.calls or 0 < calls.exposed == calls.observations else None


def _servers_of(tool: str) -> list[str]:
    """Return each server that a tool may belong to, as OpenCode names it `<server>_<tool>`."""
    name = tool.removeprefix(blocks.TOOL)
    if name.startswith("mcp__"):
        return [blocks.MCP + name.split("__")[1]]
    return [blocks.MCP + name[:end] for end, character in enumerate(name) if character == "_"]


def _is_block(use: BlockUse) -> bool:
    return use.kind not in ("conversation", "listed")


def _main_estimator(sized: list[BlockUse]) -> str:
    """Return the label of the estimator that sized most of the blocks, or else of the rest."""
    sizes: Counter[str] = Counter()
    for use in list(filter(_is_block, sized)) or sized:
        sizes[use.estimator] += use.exposure + use.materialized
    return max(sorted(sizes), key=sizes.__getitem__, default=estimator.LABEL)


def _largest_first(item: tuple[tuple[str, str], _Row]) -> tuple[int, int, tuple[str, str]]:
    return -item[1].exposure, -item[1].materialized, item[0]
