"""The differences between two reports' figures, wherever both have the figure."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from agentteam.core.model.blocks import BlockClass
from agentteam.reports.portable.flags import is_limited, ledger_lacks
from agentteam.reports.portable.ids import is_hashed
from agentteam.reports.portable.model import Portable, Summary

from .model import Change, CostDelta, Delta, Deltas, LedgerDelta, RowDelta
from .pair import Pair

_Key = tuple[str, Literal[BlockClass, "conversation"]]


class _Figures(NamedTuple):
    size: int | None
    materialized: int
    exposure: int | None


def delta_of(
    baseline: int | None, candidate: int | None, *, limited: bool, estimate: bool = False
) -> Delta | None:
    """The delta of a count, or None if a side lacks the count."""
    if baseline is None or candidate is None:
        return None
    return Delta(
        baseline=baseline,
        candidate=candidate,
        delta=candidate - baseline,
        ratio=candidate / baseline if baseline else None,
        limited=limited,
        estimate=estimate,
    )


def cost_delta_of(
    baseline: float | None, candidate: float | None, *, limited: bool, approximate: bool
) -> CostDelta | None:
    """The delta of a cost, or None if a side lacks the cost."""
    if baseline is None or candidate is None:
        return None
    return CostDelta(
        baseline=baseline,
        candidate=candidate,
        delta=round(candidate - baseline, 9),
        ratio=candidate / baseline if baseline > 1e-12 else None,
        limited=limited,
        estimate=False,
        approximate=approximate,
    )


def summary_deltas(pair: Pair) -> Deltas:
    """The deltas of the two summaries (X7, X10)."""
    baseline, candidate = pair.baseline.summary, pair.candidate.summary

    def limited(key: str) -> bool:
        return any(_is_lower_bound(side, key) for side in (pair.baseline, pair.candidate))

    def count(
        figure: Callable[[Summary], int | None], key: str, *, estimate: bool = False
    ) -> Delta | None:
        return delta_of(
            figure(baseline), figure(candidate), limited=limited(key), estimate=estimate
        )

    def cost(figure: Callable[[Summary], float | None], key: str) -> CostDelta | None:
        approximate = key in (*baseline.approximate, *candidate.approximate) and not limited(key)
        sides = figure(baseline), figure(candidate)
        return cost_delta_of(*sides, limited=limited(key), approximate=approximate)

    controllable = count(lambda s: s.context.controllable, "controllable", estimate=True)
    return Deltas(
        input=count(lambda s: s.root_runtime_input, "rootRuntimeInput"),
        uncached_input=count(lambda s: s.uncached_input, "uncachedInput"),
        cache_read=count(lambda s: s.cache_read, "cacheRead"),
        invocations=count(lambda s: s.invocations, "invocations"),
        output=count(lambda s: s.output, "output"),
        cost_usd=cost(lambda s: s.cost_usd, "costUsd"),
        # What the total lacks may belong to either of its parts.
        unattributed_input=count(lambda s: s.unattributed_usage.input, "totalObservedInput"),
        total_observed_input=count(lambda s: s.total_observed_input, "totalObservedInput"),
        total_cost_usd=cost(lambda s: s.total_cost_usd, "totalCostUsd"),
        controllable_materialized=controllable if _same_estimator(pair) else None,
    )


def _is_lower_bound(report: Portable, key: str) -> bool:
    """Whether a figure of a report's summary is a lower bound.

    The first release's files do not list their lower bounds, so the flags are read too. Flags on
    costs are not: they may mean that a cost is approximate, and those files have no costs.
    """
    listed = key in (report.summary.limited or ()) and key not in report.summary.approximate
    return listed or (not key.endswith("Usd") and is_limited(report.data_quality, key))


def _same_estimator(pair: Pair) -> bool:
    return pair.baseline.ledger.estimator == pair.candidate.ledger.estimator


def ledger_delta(pair: Pair) -> LedgerDelta:
    """The delta of every block and tool in either ledger."""
    sides = pair.baseline, pair.candidate
    if not _same_estimator(pair):
        return LedgerDelta(state="unsupported", estimator=None, blocks=[], tool_output=[])
    estimator = pair.baseline.ledger.estimator
    if not all(map(_has_ledger, sides)):
        return LedgerDelta(state="no_data", estimator=estimator, blocks=[], tool_output=[])
    rows = _Rows(pair)
    blocks = rows.between(*(_blocks(side) for side in sides))
    tool_output = rows.between(*(_tool_output(side) for side in sides))
    limited = any(map(_may_lack_rows, sides)) or any(
        row.change == "unknown" for row in (*blocks, *tool_output)
    )
    return LedgerDelta(
        state="limited" if limited else "complete",
        estimator=estimator,
        blocks=blocks,
        tool_output=tool_output,
    )


def _has_ledger(report: Portable) -> bool:
    ledger = report.ledger
    return bool(ledger.blocks) or ledger.truncated or report.summary.context.compiled is not None


def _may_lack_rows(report: Portable) -> bool:
    is_mixed = any(flag.code == "mixed_estimators" for flag in report.data_quality)
    return report.ledger.truncated or is_mixed or ledger_lacks(report.data_quality, "compiled")


def _blocks(report: Portable) -> dict[_Key, _Figures]:
    return {
        (row.id, row.kind): _Figures(row.size, row.materialized, row.exposure)
        for row in report.ledger.blocks
    }


def _tool_output(report: Portable) -> dict[_Key, _Figures]:
    return {
        (row.tool, "conversation"): _Figures(None, row.materialized, row.exposure)
        for row in report.ledger.tool_output
    }


def _absent(report: Portable) -> _Figures | None:
    """The figures of a row that a report lacks: zeros if it lists every row, or else None."""
    if _may_lack_rows(report):
        return None
    exposed = report.summary.context.controllable_exposure is not None or any(
        row.exposure is not None for row in report.ledger.blocks
    )
    return _Figures(0, 0, 0 if exposed else None)


class _Rows:
    """Pairs the rows of two ledgers, and says how each changed."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._absent = _absent(pair.baseline), _absent(pair.candidate)
        flags = [*pair.baseline.data_quality, *pair.candidate.data_quality]
        self._size_limited = ledger_lacks(flags, "compiled")
        self._exposure_limited = ledger_lacks(flags, "controllableExposure")

    def between(
        self, baseline: Mapping[_Key, _Figures], candidate: Mapping[_Key, _Figures]
    ) -> list[RowDelta]:
        keys = baseline.keys() | candidate.keys()
        rows = [self._row(key, baseline.get(key), candidate.get(key)) for key in keys]
        return sorted(rows, key=_prominence)

    def _row(self, key: _Key, baseline: _Figures | None, candidate: _Figures | None) -> RowDelta:
        block_id, kind = key
        pair = self._pair
        row = RowDelta(
            id=block_id,
            name=pair.names.get(block_id),
            kind=kind,
            change="unknown",
            outside_variable=False,
        )
        before, after = baseline or self._absent[0], candidate or self._absent[1]
        if before is None or after is None or (not pair.same_key and is_hashed(block_id)):
            return row
        row.materialized = delta_of(
            before.materialized, after.materialized, limited=self._size_limited, estimate=True
        )
        row.exposure = delta_of(
            before.exposure, after.exposure, limited=self._exposure_limited, estimate=True
        )
        if baseline is None or candidate is None:
            row.change = "added" if baseline is None else "removed"
        else:
            row.change = self._change(key, before, after)
        row.outside_variable = row.change != "none" and pair.outside_variable(block_id)
        return row

    def _change(self, key: _Key, before: _Figures, after: _Figures) -> Change:
        if (before.size, before.materialized) != (after.size, after.materialized):
            return "size"
        if key[1] == "controllable" and self._pair.blocks.get(key[0]) == "differs":
            return "content"
        known = None not in (before.exposure, after.exposure)
        return "exposure" if known and before.exposure != after.exposure else "none"


def _prominence(row: RowDelta) -> tuple[bool, bool, int, int, str, str]:
    """The sort key: changed rows first, the largest change on top."""
    delta = row.exposure or row.materialized
    moved, size = (abs(delta.delta), delta.baseline + delta.candidate) if delta else (0, 0)
    return row.change == "unknown", row.change == "none", -moved, -size, row.id, row.kind
