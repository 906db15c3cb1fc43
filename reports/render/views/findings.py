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
        rows = [
            Row([Dollars(fact.cost_usd) if fact.cost_usd else "", fact.detail, UserText(fact.name)])
            for fact in finding.evidence
        ]
        if rows:
            yield Table([Column(), Column(fit="keep"), Column(fit="cut_start")], rows)
        yield Paragraph(finding.action, attached=True)
        if finding.copy:
            yield Paragraph(("  ", UserText(finding.copy)), "notice", attached=True, wrap=False)
        yield Paragraph(f"Assumes: {finding.assumes}", "dim", attached=True)
        if report.scope == "range" and finding.sessions:
            first = finding.sessions[0]
            where = f"In {counted(finding.session_count, 'session')}; most in "
            yield Paragraph((where, UserText(first.session)), "dim", attached=True)


def _nothing_found(report: Explanation) -> Iterator[Element]:
    if report.least_saving_usd is None:
        yield Paragraph("With no price for these models, no change can be valued.", "dim")
    else:
        least = dollars(report.least_saving_usd)
        yield Paragraph(f"Nothing to change: the logs show no saving of {least} or more.")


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
