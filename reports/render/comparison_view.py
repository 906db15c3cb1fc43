"""A comparison for people: measured tokens first, and the estimates apart from them."""

from collections.abc import Iterator

from agentteam.reports.comparison.model import (
    Comparison,
    Delta,
    Deltas,
    LedgerDelta,
    RowDelta,
    Side,
)

from .document import MISSING, Foreign, Heading, Items, Part, Table, quoted

ROWS = 40  # a pull request's comment holds 65,536 characters

_CHANGES = {"none": "", "exposure": "calls", "unknown": "no delta"}


def comparison_parts(comparison: Comparison, *, every_row: bool = False) -> Iterator[Part]:
    yield Heading(f"Token comparison: {comparison.state}")
    facts = [f"Baseline: {_side(comparison.baseline)}", f"Candidate: {_side(comparison.candidate)}"]
    if comparison.changed_variable:
        facts.append(f"Changed variable: {quoted(comparison.changed_variable)}")
    yield Items(facts)
    if comparison.reasons:
        yield Heading("Why it is not a controlled comparison")
        yield Items([f"`{r.field}`: {r.reason} {r.advice}" for r in comparison.reasons])
    deltas, ledger = comparison.deltas, comparison.ledger
    if deltas is None or ledger is None:
        return
    yield from _measured(deltas)
    yield from _estimates(deltas, ledger, None if every_row else ROWS)
    yield Heading("Notes")
    yield Items(comparison.notes)


def _side(side: Side) -> str:
    at = f"{side.snapshot_at[:19].replace('T', ' ')} UTC"
    if side.run_state is None:
        return f"a window up to {at}"
    return f"one Run, {'state unknown' if side.run_state == 'unknown' else side.run_state} at {at}"


def _measured(deltas: Deltas) -> Iterator[Part]:
    yield Heading("Measured")
    figures = {
        "Root input": deltas.input,
        "Root uncached input": deltas.uncached_input,
        "Root cache read": deltas.cache_read,
        "Root invocations": deltas.invocations,
        "Unattributed input": deltas.unattributed_input,
        "Total observed input": deltas.total_observed_input,
    }
    rows = [_figure(name, delta) for name, delta in figures.items() if delta]
    if rows:
        yield _figures(rows)
    if lacking := [name.lower() for name, delta in figures.items() if not delta]:
        yield f"No delta, because a side lacks the figure: {', '.join(lacking)}."


def _figure(name: str, delta: Delta) -> list[str]:
    ratio = MISSING if delta.ratio is None else f"{delta.ratio:,.3f}"
    return [name, *_sides(delta), _moved(delta), ratio, "limited" if delta.limited else ""]


def _figures(rows: list[list[str]]) -> Table:
    columns = ["Figure", "Baseline", "Candidate", "Delta", "Ratio", "Quality"]
    width = len(columns) if any(row[-1] for row in rows) else -1
    return Table(columns[:width], [row[:width] for row in rows], range(1, 5))


def _estimates(deltas: Deltas, ledger: LedgerDelta, most: int | None) -> Iterator[Part]:
    rows = ledger.blocks + ledger.tool_output
    if ledger.estimator is None or not (rows or deltas.controllable_materialized):
        return
    method = f"{quoted(ledger.estimator.name)}, version {ledger.estimator.version}"
    yield Heading(f"Estimated ({method}), never added to measured tokens")
    if deltas.controllable_materialized:
        yield _figures([_figure("Controllable, materialized", deltas.controllable_materialized)])
    for title, listed in (("Block", ledger.blocks), ("Tool output", ledger.tool_output)):
        if listed:
            columns = [
                f"{title}, materialized",
                "Baseline",
                "Candidate",
                "Delta",
                "Exposure delta",
                "Change",
            ]
            yield Table(columns, [_row(row) for row in listed[:most]], range(1, 5))
        if most is not None and (rest := listed[most:]):
            changed = sum(row.change not in ("none", "unknown") for row in rest)
            outside = sum(row.outside_variable for row in rest)
            yield (
                f"{len(rest):,} more rows, of which {changed:,} changed, {outside:,} of them "
                "outside the variable. `--all` lists them."
            )
    if any(row.exposure and row.exposure.limited for row in rows):
        yield "Exposure is limited: the context of some calls is not known."


def _row(row: RowDelta) -> list[str]:
    change = _CHANGES.get(row.change, row.change)
    return [
        Foreign(row.name or row.id),
        *_sides(row.materialized),
        _moved(row.materialized),
        _moved(row.exposure),
        f"{change}, outside the variable" if row.outside_variable else change,
    ]


def _sides(delta: Delta | None) -> list[str]:
    return [f"{delta.baseline:,}", f"{delta.candidate:,}"] if delta else [MISSING, MISSING]


def _moved(delta: Delta | None) -> str:
    if delta is None:
        return MISSING
    return f"{delta.delta:+,}" if delta.delta else "0"
