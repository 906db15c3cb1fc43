"""The `analyze` report as a document that fits 80 columns."""

from collections.abc import Iterator, Sequence

from agentteam.core.text import compact, counted
from agentteam.reports.analysis.model import Analysis, Ledger, Run, Session
from agentteam.reports.render.document import (
    Bar,
    Column,
    Count,
    Document,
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


def analysis_document(report: Analysis) -> Document:
    """Return the headline, the Runs and sessions, their context, and the data-quality notes."""
    limited = {
        f.run_ref for f in report.data_quality if f.state == "limited" and f.field == "input"
    }
    return [
        Paragraph(report.headline, "bold"),
        *_attribution(report),
        *_members(Heading("Runs", "root calls only, latest first"), report.runs, limited),
        *(_one_run(report.runs[0]) if report.scope.kind == "run" else ()),
        *_members(
            Heading("Sessions", "usage with no launch, largest first"), report.sessions, set()
        ),
        *_ledger(report.ledger),
        *_unused(report),
        *quality_notes(flag for flag in report.data_quality if flag.code != "no_sessions"),
    ]


def _attribution(report: Analysis) -> Iterator[Element]:
    summary = report.summary
    total, root = summary.total_observed_input, summary.root_runtime_input
    rest = summary.unattributed_usage
    if not total or root is None or rest.input is None:
        return
    rows = [
        Row([name, Count(input), share_of(input, total), Bar(input, total)])
        for name, input in (("Root calls of Runs", root), ("Unattributed", rest.input))
    ]
    rows += (
        Row([REASONS[share.reason], Count(share.input), share_of(share.input, total)], "dim", 1)
        for share in rest.by_reason
    )
    yield Table([Column(), Column("input"), Column("share"), Column()], rows)


def _members(
    heading: Heading, members: Sequence[Run | Session], limited: set[str | None]
) -> Iterator[Element]:
    if not members:
        return
    shown = members[:_ROWS]
    columns = [
        Column("ref" if isinstance(members[0], Run) else "from", "keep"),
        *map(Column, ("agent", "runtime", "input", "calls", "per call", "cached", "output")),
    ]
    yield heading
    yield Table(
        columns,
        [
            _member(member, isinstance(member, Run) and member.run_ref in limited)
            for member in shown
        ],
    )
    notes = [f"{len(members) - _ROWS:,} more in --json"] if len(members) > _ROWS else []
    if any(isinstance(member, Run) and member.active_at_snapshot for member in shown):
        notes.append("* still active")
    if notes:
        yield Paragraph("; ".join(notes), "dim", attached=True)


def _member(member: Run | Session, bound: bool) -> Row:
    name: Text
    if isinstance(member, Run):
        name = member.run_ref + "*" * bool(member.active_at_snapshot)
    else:
        name = Time(member.first_bucket_at)
    cached = member.cache_read
    return Row(
        [
            name,
            UserText(member.agent),
            UserText(member.runtime),
            Tokens(member.input, bound),
            Tokens(member.invocations),
            Tokens(member.average_input_per_invocation),
            share_of(cached, (cached or 0) + (member.uncached_input or 0)),
            Tokens(member.output, bound),
        ]
    )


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
        Row([name, "", "", "", Tokens(exposure), share_of(exposure, ledger.input)])
        for name, exposure in rest
    )
    yield Heading("Context", f"estimates ({ledger.estimator.name}); exposure is size times calls")
    yield Table([*map(Column, ("block", "whose", "size", "calls", "exposure", "of input"))], rows)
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
