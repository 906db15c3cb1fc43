"""`analyze` for the terminal. It fits 80 columns."""

from collections.abc import Sequence
from datetime import datetime

from rich.console import Console
from rich.text import Text

from agentteam.core.text import compact, counted, printable
from agentteam.reports.models import Analysis, Ledger, Run, Session

from .terminal import bar, console, figure, heading, percent, print_quality, table

_ROWS = 8
_REASONS = {
    "subagent": "sub-agents",
    "compaction": "compaction",
    "background": "titles and suggestions",
    "unknown": "calls that no line lists",
    "no_launch": "no recorded launch",
    "ambiguous_launch": "claimed by two launches",
    "detail_not_kept": "detail not kept",
}
_CLASSES = {"controllable": "yours", "required_payload": "task", "runtime": "runtime"}


def print_analysis(report: Analysis) -> None:
    out = console()
    out.print(Text(report.headline, style="bold"))
    limited = {
        f.run_ref for f in report.data_quality if f.state == "limited" and f.field == "input"
    }
    _attribution(out, report)
    _members(out, "Runs", "root calls only, latest first", report.runs, limited)
    if report.scope.kind == "run":
        _one_run(out, report.runs[0])
    _members(out, "Sessions", "usage with no launch, largest first", report.sessions, set())
    _ledger(out, report.ledger)
    _unused(out, report)
    print_quality(out, report.data_quality)


def _attribution(out: Console, report: Analysis) -> None:
    summary = report.summary
    total, root, rest = (
        summary.total_observed_input,
        summary.root_runtime_input,
        summary.unattributed_usage,
    )
    if not total or root is None or rest.input is None:
        return
    grid = table([""], ["input", "share"])
    grid.add_column()
    for name, input in (("Root calls of Runs", root), ("Unattributed", rest.input)):
        grid.add_row(name, f"{input:,}", percent(input, total), bar(input, total, 24))
    for share in rest.by_reason:
        name = f"  {_REASONS[share.reason]}"
        grid.add_row(name, f"{share.input:,}", percent(share.input, total), style="dim")
    out.print()
    out.print(grid)


def _members(
    out: Console, title: str, note: str, members: Sequence[Run | Session], limited: set[str | None]
) -> None:
    if not members:
        return
    heading(out, title, note)
    runs = isinstance(members[0], Run)
    grid = table(
        ["ref" if runs else "from", "agent", "runtime"],
        ["input", "calls", "per call", "cached", "output"],
    )
    grid.columns[0].no_wrap = True
    for each in members[:_ROWS]:
        if isinstance(each, Run):
            name, bound = (
                each.run_ref + "*" * bool(each.active_at_snapshot),
                each.run_ref in limited,
            )
        else:
            name, bound = _local_time(each.first_bucket_at), False
        cached = each.cache_read
        grid.add_row(
            name,
            printable(each.agent),
            printable(each.runtime),
            figure(each.input, lower_bound=bound),
            figure(each.invocations),
            figure(each.average_input_per_invocation),
            percent(cached, (cached or 0) + (each.uncached_input or 0)),
            figure(each.output, lower_bound=bound),
        )
    out.print(grid)
    notes = [f"{len(members) - _ROWS:,} more in --json"] if len(members) > _ROWS else []
    if any(isinstance(each, Run) and each.active_at_snapshot for each in members[:_ROWS]):
        notes.append("* still active")
    if notes:
        out.print("; ".join(notes), style="dim")


def _one_run(out: Console, run: Run) -> None:
    models = ", ".join(map(printable, run.models)) or "an unknown model"
    out.print(f"Started {_local_time(run.started_at)}, on {models}.", style="dim")
    if run.gauge:
        used, size = compact(run.gauge.used), compact(run.gauge.size)
        out.print(f"Its context window last held {used} of {size} tokens.", style="dim")


def _ledger(out: Console, ledger: Ledger) -> None:
    if not (ledger.blocks or ledger.tool_output):
        return
    heading(out, "Context", f"estimates ({ledger.estimator.name}); exposure is size times calls")
    grid = table(["block", "whose"], ["size", "calls", "exposure", "of input"])
    for row in ledger.blocks[:_ROWS]:
        sizes = figure(row.size), figure(row.calls), figure(row.exposure)
        grid.add_row(
            printable(row.id), _CLASSES[row.kind], *sizes, percent(row.exposure, ledger.input)
        )
    rest = [(f"output of {printable(each.tool)}", each.exposure) for each in ledger.tool_output[:3]]
    hidden = [each.exposure for each in ledger.blocks[_ROWS:]]
    hidden += (each.exposure for each in ledger.tool_output[3:])
    if hidden:
        known = [exposure for exposure in hidden if exposure is not None]
        rest.append((f"{len(hidden):,} more in --json", sum(known) if known else None))
    if ledger.unexplained is not None and ledger.unexplained >= 0:
        rest.append(("unexplained", ledger.unexplained))
    for name, exposure in rest:
        grid.add_row(name, "", "", "", figure(exposure), percent(exposure, ledger.input))
    out.print(grid)
    if ledger.unexplained is not None and ledger.unexplained < 0:
        out.print(f"The estimates exceed the measured input by {compact(-ledger.unexplained)}.")


def _unused(out: Console, report: Analysis) -> None:
    for kind, noun in (("unused_mcp_server", "MCP server"), ("unused_skill", "skill")):
        names = [printable(e.id.partition(".")[2]) for e in report.opportunities if e.kind == kind]
        if names:
            listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else ".")
            out.print(f"Carried but never used: {counted(len(names), noun)}: {listed}")


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%b %d %H:%M}"
