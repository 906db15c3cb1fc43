"""The `analyze` report as a document that fits 80 columns."""

from collections.abc import Iterator, Sequence

from agentteam.core.text import compact, counted
from agentteam.reports.analysis.model import Analysis, Ledger, Run, Session, SideUsage
from agentteam.reports.render.document import (
    Bar,
    Column,
    Count,
    Document,
    Dollars,
    Element,
    Heading,
    Paragraph,
    Row,
    Table,
    Text,
    Time,
    Tokens,
    UserText,
    joined,
    share_of,
)
from agentteam.reports.render.labels import BLOCK_CLASSES, REASONS

from .quality import quality_notes

_ROWS = 8
_TOOLS = 3
_UNUSED_NAMES = 5
# The tables leave these figures out, or say why in their own words.
_SAID_ELSEWHERE = ("no_sessions", "no_runs", "unknown_blocks", "unknown_exposure")


def analysis_document(report: Analysis) -> Document:
    """Return the headline, the Runs and sessions, their context, and the data-quality notes."""
    runs, sessions = report.runs, report.sessions
    return [
        Paragraph(report.headline, "bold"),
        *(_attribution(report) if runs else _no_runs(report)),
        *_members(Heading("Runs", "root calls, latest first"), runs),
        *(_one_run(runs[0]) if report.scope.kind == "run" else ()),
        *_members(Heading("Sessions", "usage with no launch, largest first"), sessions),
        *_ledger(report.ledger),
        *(element for other in report.ledger.others for element in _ledger(other)),
        *_unused(report),
        *quality_notes(flag for flag in report.data_quality if flag.code not in _SAID_ELSEWHERE),
    ]


def _no_runs(report: Analysis) -> Iterator[Element]:
    if report.summary.total_observed_input:
        yield Paragraph(
            "To see where that went and what to change, run `agentteam token explain`. This "
            "report is about Runs, and none was recorded: `agentteam token setup` records them."
        )


def _attribution(report: Analysis) -> Iterator[Element]:
    summary = report.summary
    total, root = summary.total_observed_input, summary.root_runtime_input
    rest = summary.unattributed_usage
    if not total or root is None or rest.input is None:
        return
    rows = [
        Row([name, Count(input, limited), share_of(input, total), Bar(input, total)])
        for name, input, limited in (
            ("Root calls of Runs", root, "rootRuntimeInput" in summary.limited),
            ("Unattributed", rest.input, "input" in rest.limited),
        )
    ]
    rows += (
        Row([REASONS[share.reason], Count(share.input), share_of(share.input, total)], "dim", 1)
        for share in rest.by_reason
    )
    yield Table([Column(), Column("input"), Column("share"), Column()], rows)


def _members(heading: Heading, members: Sequence[Run | Session]) -> Iterator[Element]:
    """Yield the table of Runs, or of sessions."""
    if not members:
        return
    shown = members[:_ROWS]
    has_side = any(member.side_usage for member in shown)
    columns = [
        Column("ref" if isinstance(members[0], Run) else "from", "keep"),
        Column("agent"),
        Column("runtime", optional=True),
        *map(Column, ("input", "calls", "per call")),
        Column("cached", optional=True),
        Column("output", optional=True),
        Column("cost"),
        Column("side" * has_side),
    ]
    yield heading
    yield Table(columns, [_member(member) for member in shown])
    notes = [f"{len(members) - _ROWS:,} more in --json"] if len(members) > _ROWS else []
    if any(isinstance(member, Run) and member.active_at_snapshot for member in shown):
        notes.append("* still active")
    if has_side:
        notes.append("side: the cost of sub-agents and other calls")
    if notes:
        yield Paragraph("; ".join(notes), "dim", attached=True)


def _member(member: Run | Session) -> Row:
    name: Text
    if isinstance(member, Run):
        name = member.run_ref + "*" * bool(member.active_at_snapshot)
    else:
        name = Time(member.started_at)
    cached = member.cache_read
    return Row(
        [
            name,
            UserText(member.agent),
            UserText(member.runtime),
            Tokens(member.input, "input" in member.limited),
            Tokens(member.invocations, "invocations" in member.limited),
            Tokens(member.average_input_per_invocation),
            share_of(cached, (cached or 0) + (member.uncached_input or 0)),
            Tokens(member.output, "output" in member.limited),
            _cost([member]),
            _cost(member.side_usage) if member.side_usage else "",
        ]
    )


def _cost(parts: Sequence[Run | Session | SideUsage]) -> Dollars:
    """Add up costs. A sum is short if any part is short or missing."""
    known = [part.cost_usd for part in parts if part.cost_usd is not None]
    short = len(known) < len(parts) or any(
        "costUsd" in part.limited and not part.approximate for part in parts
    )
    approximate = not short and any(part.approximate for part in parts)
    return Dollars(sum(known) if known else None, short, approximate)


def _one_run(run: Run) -> Iterator[Element]:
    models = joined([UserText(model) for model in run.models]) or "an unknown model"
    yield Paragraph(("Started ", Time(run.started_at), ", on ", models, "."), "dim", attached=True)
    if run.gauge:
        used, size = compact(run.gauge.used), compact(run.gauge.size)
        yield Paragraph(
            f"Its context window last held {used} of {size} tokens.", "dim", attached=True
        )


def _ledger(ledger: Ledger) -> Iterator[Element]:
    if not (ledger.blocks or ledger.tool_output):
        if ledger.input:
            yield Paragraph("The logs do not show what was in these calls' context.", "dim")
        return
    rows = [
        Row(
            [
                UserText(block.id),
                BLOCK_CLASSES[block.kind],
                Tokens(block.size),
                Tokens(block.calls),
                Tokens(block.exposure),
                share_of(block.exposure, ledger.input),
            ]
        )
        for block in ledger.blocks[:_ROWS]
    ]
    rest: list[tuple[Text, int | None]] = [
        (("output of ", UserText(tool.tool)), tool.exposure) for tool in ledger.tool_output[:_TOOLS]
    ]
    hidden = [block.exposure for block in ledger.blocks[_ROWS:]]
    hidden += (tool.exposure for tool in ledger.tool_output[_TOOLS:])
    if hidden:
        known = [exposure for exposure in hidden if exposure is not None]
        rest.append((f"{len(hidden):,} more in --json", sum(known) if known else None))
    if ledger.unexplained is not None and ledger.unexplained >= 0:
        rest.append(("unexplained", ledger.unexplained))
    rows += (
        Row(
            [
                name,
                "",
                "",
                "",
                Tokens(exposure),
                share_of(exposure, ledger.input),
            ]
        )
        for name, exposure in rest
    )
    yield Heading("Context", f"estimates ({ledger.estimator.name}); exposure is size times calls")
    yield Table([*map(Column, ("block", "whose", "size", "calls", "exposure", "of input"))], rows)
    if ledger.limited:  # said once, since a mark on every row would say no more
        note = "The logs show only part of the context, so these are lower bounds."
        yield Paragraph(note, "dim", attached=True)
    if ledger.unexplained is not None and ledger.unexplained < 0:
        excess = compact(-ledger.unexplained)
        yield Paragraph(f"The estimates exceed the measured input by {excess}.", attached=True)


def _unused(report: Analysis) -> Iterator[Element]:
    for kind, noun in (("unused_mcp_server", "MCP server"), ("unused_skill", "skill")):
        ids = [found.id for found in report.opportunities if found.kind == kind]
        if ids:
            names = joined([UserText(id.partition(".")[2]) for id in ids[:_UNUSED_NAMES]])
            end = ", ..." if len(ids) > _UNUSED_NAMES else "."
            lead = f"Carried but never used: {counted(len(ids), noun)}: "
            yield Paragraph((lead, names, end), attached=True)
