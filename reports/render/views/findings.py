"""The findings of an `explain` report: the first few in brief, or all with their evidence."""

from collections.abc import Iterator, Sequence

from agentteam.core.text import counted, dollars
from agentteam.reports.explain.model import Explanation, Finding
from agentteam.reports.render.document import (
    Column,
    Dollars,
    Element,
    Heading,
    Paragraph,
    Row,
    Styled,
    Table,
    Text,
    UserText,
    joined,
)
from agentteam.runtimes.registry import RUNTIMES

_ON_FIRST_SCREEN = 3
_LINE = 66  # the characters that 80 columns leave beside an amount
_LEAST_FOR_NAMES = 20
_MOST_UNTRACED = 0.2  # of the input


def first_findings(report: Explanation) -> Iterator[Element]:
    """Yield the most valuable findings, in up to three lines each."""
    if not report.findings:
        yield from _nothing_found(report)
        return
    rows = []
    for finding in report.findings[:_ON_FIRST_SCREEN]:
        title = _title(finding, report)
        names = _names(finding.names, max(_LINE - len(title) - 2, _LEAST_FOR_NAMES))
        rows.append(Row([Styled(_amount(finding), "bold"), (title, names)]))
        rows += [Row(["", line]) for line in _action_lines(finding)]
    more = len(report.findings) > _ON_FIRST_SCREEN
    rest = f"lists all {len(report.findings)}" if more else "has the evidence"
    yield Heading("What to change", f"savings overlap; --findings {rest}")
    yield Table([Column(fit="keep"), Column()], rows)


def all_findings(report: Explanation) -> Iterator[Element]:
    """Yield every finding with its evidence, its sessions and what its saving assumes."""
    if not report.findings:
        yield from _nothing_found(report)
        return
    yield Heading("What to change", "savings overlap, so do not add them up")
    for finding in report.findings:
        whole = "" if finding.saving_usd is None else (" of ", Dollars(finding.cost_usd))
        yield Heading((_amount(finding), whole, ". ", _title(finding, report)))
        yield _evidence(finding)
        yield Paragraph(finding.action, attached=True)
        if finding.copy:
            yield Paragraph(("  ", UserText(finding.copy)), "notice", attached=True, wrap=False)
        yield Paragraph(f"Assumes: {finding.assumes}", "dim", attached=True)
        if report.scope == "range" and finding.sessions:
            first = finding.sessions[0]
            where = f"In {counted(finding.session_count, 'session')}; most in "
            yield Paragraph((where, UserText(first.session)), "dim", attached=True)


def _evidence(finding: Finding) -> Table:
    columns = [Column("dollars"), Column("evidence", "keep"), Column("of", "cut_start")]
    width = 3 if any(fact.name for fact in finding.evidence) else 2
    cells: list[list[Text]] = [
        [Dollars(fact.cost_usd) if fact.cost_usd else "", fact.detail, UserText(fact.name)]
        for fact in finding.evidence
    ]
    return Table(columns[:width], [Row(row[:width]) for row in cells])


def _nothing_found(report: Explanation) -> Iterator[Element]:
    """Say that there is nothing to change, but only if nearly all of the usage was looked at."""
    if report.least_saving_usd is None:
        yield Paragraph("With no price for these models, no change can be valued.", "dim")
        return
    saving = f"no saving of {dollars(report.least_saving_usd)} or more"
    untraced = sum(group.input for group in report.groups if group.id == "untraced")
    is_unpriced = any(flag.code == "unpriced" for flag in report.data_quality)
    if is_unpriced or untraced > _MOST_UNTRACED * (report.totals.input or 0):
        yield Paragraph(f"The usage that is traced and priced shows {saving}.")
    else:
        yield Paragraph(f"Nothing to change: the logs show {saving}.")


def _amount(finding: Finding) -> Text:
    if finding.saving_usd is None:
        return "Cost ", Dollars(finding.cost_usd)
    return "Save ", Dollars(finding.saving_usd)


def _title(finding: Finding, report: Explanation) -> str:
    """Name the finding's runtime too, where the report covers several."""
    runtimes = {s.runtime for s in report.sessions} | {f.runtime for f in report.findings}
    return finding.title + f" ({RUNTIMES[finding.runtime].title})" * (len(runtimes) > 1)


def _names(names: Sequence[str], room: int) -> Text:
    """Return a colon and as many names as fit. A path keeps its end, and a command its start."""
    if not names:
        return ""
    shown = [names[0]]
    if len(first := names[0]) > room:
        is_path = " " not in first
        shown = [f"...{first[3 - room :]}" if is_path else f"{first[: room - 3]}..."]
    for name in names[1:]:
        if len(", ".join([*shown, name, "..."])) > room:
            break
        shown.append(name)
    more = ", ..." if len(shown) < len(names) and len(", ".join(shown)) + 5 <= room else ""
    return ": ", joined([UserText(name) for name in shown]), more


def _action_lines(finding: Finding) -> list[Text]:
    if finding.copy is None:
        return [finding.action]
    if len(finding.copy) > _LINE:  # folded, it could not be pasted
        return [f"{finding.action} the line that --findings prints."]
    copy = Styled(UserText(finding.copy), "notice")
    fits = len(finding.action) + len(finding.copy) < _LINE
    return [(finding.action, " ", copy)] if fits else [finding.action, copy]
