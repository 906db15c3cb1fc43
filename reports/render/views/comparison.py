"""A comparison as a document: measured tokens first, and the estimates apart from them."""

from collections.abc import Iterator

from agentteam.core.text import quoted
from agentteam.reports.comparison.model import (
    Comparison,
    Delta,
    Deltas,
    LedgerDelta,
    RowDelta,
    Side,
)
from agentteam.reports.render.document import (
    Cell,
    Change,
    Column,
    Count,
    Document,
    Element,
    Heading,
    Items,
    Paragraph,
    Ratio,
    Row,
    Table,
    Text,
    UserText,
)
from agentteam.reports.render.labels import DELTAS, ROW_CHANGES

ROWS = 40  # a pull request's comment holds 65,536 characters


def comparison_document(comparison: Comparison, *, every_row: bool = False) -> Document:
    """Return the comparison's state and reasons and, unless it is not comparable, its deltas."""
    facts: list[Text] = [
        f"Baseline: {_side(comparison.baseline)}",
        f"Candidate: {_side(comparison.candidate)}",
    ]
    if comparison.changed_variable:
        facts.append(("Changed variable: ", UserText(comparison.changed_variable)))
    document: list[Element] = [Heading(f"Token comparison: {comparison.state}"), Items(facts)]
    if reasons := [f"`{why.field}`: {why.reason} {why.advice}" for why in comparison.reasons]:
        document += Heading("Why it is not a controlled comparison"), Items(reasons)
    deltas, ledger = comparison.deltas, comparison.ledger
    if deltas is not None and ledger is not None:
        document += _measured(deltas)
        document += _estimates(deltas, ledger, None if every_row else ROWS)
        document += Heading("Notes"), Items(comparison.notes)
    return document


def _side(side: Side) -> str:
    at = f"{side.snapshot_at[:19].replace('T', ' ')} UTC"
    if side.run_state is None:
        return f"a window up to {at}"
    states = {"active": "still active", "ended": "ended", "unknown": "state unknown"}
    return f"one Run ({states[side.run_state]}), exported at {at}"


def _measured(deltas: Deltas) -> Iterator[Element]:
    yield Heading("Measured")
    figures = {
        "input": deltas.input,
        "uncachedInput": deltas.uncached_input,
        "cacheRead": deltas.cache_read,
        "invocations": deltas.invocations,
        "unattributedInput": deltas.unattributed_input,
        "totalObservedInput": deltas.total_observed_input,
    }
    if known := {key: delta for key, delta in figures.items() if delta}:
        yield _figures(known)
    if lacking := [DELTAS[key].lower() for key in figures if key not in known]:
        yield Paragraph(f"No delta, because a side lacks the figure: {', '.join(lacking)}.")


def _figures(deltas: dict[str, Delta]) -> Table:
    titles = ["Figure", "Baseline", "Candidate", "Delta", "Ratio"]
    titles += ["Quality"] * any(delta.limited for delta in deltas.values())
    rows = [
        Row([DELTAS[key], *_sides(delta), Ratio(delta.ratio), *["limited"] * delta.limited])
        for key, delta in deltas.items()
    ]
    return Table([Column(title) for title in titles], rows)


def _estimates(deltas: Deltas, ledger: LedgerDelta, most: int | None) -> Iterator[Element]:
    rows = ledger.blocks + ledger.tool_output
    if ledger.estimator is None or not (rows or deltas.controllable_materialized):
        return
    method = f"{quoted(ledger.estimator.name)}, version {ledger.estimator.version}"
    yield Heading(f"Estimated ({method}), never added to measured tokens")
    if deltas.controllable_materialized:
        yield _figures({"controllableMaterialized": deltas.controllable_materialized})
    for title, listed in (("Block", ledger.blocks), ("Tool output", ledger.tool_output)):
        if listed:
            titles = f"{title}, materialized", "Baseline", "Candidate", "Delta", "Exposure delta"
            columns = [Column(title) for title in (*titles, "Change")]
            yield Table(columns, [_row(row) for row in listed[:most]])
        if most is not None and (rest := listed[most:]):
            changed = sum(row.change not in ("none", "unknown") for row in rest)
            outside = sum(row.outside_variable for row in rest)
            yield Paragraph(
                f"{len(rest):,} more rows, of which {changed:,} changed, {outside:,} of them "
                "outside the variable. `--all` lists them."
            )
    if any(row.exposure and row.exposure.limited for row in rows):
        yield Paragraph("Exposure is limited: the context of some calls is not known.")


def _row(row: RowDelta) -> Row:
    change = ROW_CHANGES[row.change] + ", outside the variable" * row.outside_variable
    exposure = Change(row.exposure.delta if row.exposure else None)
    return Row([UserText(row.name or row.id), *_sides(row.materialized), exposure, change])


def _sides(delta: Delta | None) -> list[Cell]:
    """Return the cells of the baseline, the candidate and their difference."""
    if delta is None:
        return [Count(None)] * 3
    return [Count(delta.baseline), Count(delta.candidate), Change(delta.delta)]
