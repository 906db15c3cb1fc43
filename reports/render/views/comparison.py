"""A comparison as a document: measured tokens first, and the estimates apart from them."""

from collections.abc import Iterator, Mapping

from agentteam.core.text import quoted
from agentteam.reports.comparison.headline import dollars
from agentteam.reports.comparison.model import (
    Comparison,
    CostDelta,
    Delta,
    Deltas,
    LedgerDelta,
    Reason,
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
    Time,
    UserText,
)
from agentteam.reports.render.labels import DELTAS, ROW_CHANGES, SESSION_DELTAS

ROWS = 40  # a pull request's comment holds 65,536 characters
_LONGEST_KEPT_ID = 24  # a narrow terminal folds a longer one


def comparison_document(comparison: Comparison, *, every_row: bool = False) -> Document:
    """Return the comparison's state and reasons and, unless it is not comparable, its deltas."""
    facts: list[Text] = [
        ("Baseline: ", _side(comparison.baseline)),
        ("Candidate: ", _side(comparison.candidate)),
    ]
    if comparison.changed_variable:
        facts.append(("Changed variable: ", UserText(comparison.changed_variable)))
    document: list[Element] = [
        Heading(f"Token comparison: {comparison.state}"),
        Paragraph(comparison.headline),
        Items(facts),
    ]
    if comparison.reasons:
        document += _reasons(comparison.reasons)
    if comparison.deltas is not None:
        document += _measured(comparison.deltas, comparison.baseline.scope == "session")
    if comparison.deltas is not None and comparison.ledger is not None:
        document += _estimates(comparison.deltas, comparison.ledger, None if every_row else ROWS)
    if comparison.notes:
        document += Heading("Notes"), Items(comparison.notes)
    return document


def _side(side: Side) -> Text:
    """Say what a side is and when it ran. A report knows no end time."""
    if side.run_state is None and side.scope != "session":
        return "a window up to ", Time(side.snapshot_at)
    kind = "session" if side.scope == "session" else "Run"
    name: Text = (f"{kind} ", UserText(side.id)) if side.id else f"one {kind}"
    when = (", started ", side.started_at) if side.started_at else (", exported ", side.snapshot_at)
    cache = f", with a {side.cache_state} cache" * (side.cache_state != "unknown")
    return name, when[0], Time(when[1]), cache, ", still active" * (side.run_state == "active")


def _reasons(reasons: list[Reason]) -> Iterator[Element]:
    yield Heading("Why it is not a controlled comparison")
    yield Items([f"{why.reason} {why.advice}" for why in reasons])
    for command in dict.fromkeys(why.command for why in reasons if why.command):
        yield Paragraph("If that is the one change that you meant, declare it:")
        yield Paragraph(UserText(command), wrap=False)


def _measured(deltas: Deltas, of_sessions: bool) -> Iterator[Element]:
    yield Heading("Measured")
    figures = {
        "input": deltas.input,
        "uncachedInput": deltas.uncached_input,
        "cacheRead": deltas.cache_read,
        "invocations": deltas.invocations,
        "output": deltas.output,
        "costUsd": deltas.cost_usd,
        "unattributedInput": deltas.unattributed_input,
        "totalObservedInput": deltas.total_observed_input,
        "totalCostUsd": deltas.total_cost_usd,
    }
    labels = SESSION_DELTAS if of_sessions else DELTAS
    if known := {labels[key]: delta for key, delta in figures.items() if delta}:
        yield _figures(known)
    if lacking := [labels[key].lower() for key, delta in figures.items() if not delta]:
        yield Paragraph(f"No delta, because a side lacks the figure: {', '.join(lacking)}.")


def _figures(deltas: Mapping[str, Delta | CostDelta]) -> Table:
    """Return a table of deltas by their labels."""
    titles = ["Figure", "Baseline", "Candidate", "Delta", "Ratio"]
    titles += ["Quality"] * any(_quality(delta) for delta in deltas.values())
    rows = [
        Row([label, *_sides(delta), Ratio(delta.ratio), *_quality(delta)])
        for label, delta in deltas.items()
    ]
    return Table([Column(title) for title in titles], rows)


def _quality(delta: Delta | CostDelta) -> list[str]:
    approximate = isinstance(delta, CostDelta) and delta.approximate
    return ["approximate"] if approximate else ["limited"] * delta.limited


def _estimates(deltas: Deltas, ledger: LedgerDelta, most: int | None) -> Iterator[Element]:
    rows = ledger.blocks + ledger.tool_output
    if ledger.estimator is None or not (rows or deltas.controllable_materialized):
        return
    method = f"{quoted(ledger.estimator.name)}, version {ledger.estimator.version}"
    yield Heading(f"Estimated ({method}), never added to measured tokens")
    if deltas.controllable_materialized:
        yield _figures({DELTAS["controllableMaterialized"]: deltas.controllable_materialized})
    for title, listed in (("Block", ledger.blocks), ("Tool output", ledger.tool_output)):
        if listed:
            # `--all` is for a pager or a file, where a row on one line can be searched.
            whole = most is None or all(
                len(r.name or r.id) <= _LONGEST_KEPT_ID for r in listed[:most]
            )
            columns = [Column(f"{title}, materialized", "keep" if whole else "fold")]
            columns += map(Column, ("Baseline", "Candidate", "Delta", "Exposure delta", "Change"))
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


def _sides(delta: Delta | CostDelta | None) -> list[Cell]:
    """Return the cells of the baseline, the candidate and their difference."""
    if delta is None:
        return [Count(None)] * 3
    if isinstance(delta, CostDelta):
        sign = "+" if delta.delta > 0 else ""
        return [
            *(dollars(side, delta) for side in (delta.baseline, delta.candidate)),
            sign + dollars(delta.delta, delta),
        ]
    return [Count(delta.baseline), Count(delta.candidate), Change(delta.delta)]
