"""The `explain` report, as a document that fits one screen of 80 columns."""

from collections.abc import Iterator, Sequence

from agentteam.core.text import compact, counted
from agentteam.reports.explain.findings.never_used import NOUNS
from agentteam.reports.explain.model import Call, Explanation, GroupTotal, Part
from agentteam.reports.explain.parts import MISS
from agentteam.reports.render.document import (
    Bar,
    Cell,
    Column,
    Count,
    Document,
    Dollars,
    Element,
    Heading,
    Paragraph,
    Row,
    Share,
    Sparkline,
    Styled,
    Table,
    Text,
    Time,
    Tokens,
    UserText,
    joined,
    share_of,
)

from .findings import all_findings, first_findings
from .sessions import brief_notes, no_usage, range_text, session_table

_MEMBERS, _LEAST_MEMBER_SHARE = 3, 0.025
_SESSIONS, _DETAIL_ROWS, _UNUSED_NAMES = 3, 6, 2
_TITLE_LENGTH = 50


def explain_document(report: Explanation, *, findings_only: bool = False) -> Document:
    """Return the report. `findings_only` lists every finding in full, in place of the rest."""
    if not report.totals.total:
        return no_usage("explain", report.latest_call_at, report.data_quality, report.timezone)
    if findings_only:
        return [*_headline(report), *all_findings(report), *brief_notes(report.data_quality)]
    elements = [*_headline(report), *_where_it_went(report), *first_findings(report)]
    elements += _unused(report)
    if report.calls is None:
        elements += _sessions(report)
    else:
        elements += [*_context_over_time(report.calls), *_additions(report)]
        elements += [*_misses(report.calls), *_subagents(report), *_resume(report)]
    return [*elements, *brief_notes(report.data_quality)]


def _headline(report: Explanation) -> Iterator[Element]:
    totals = report.totals
    amount: Text = (Tokens(totals.total, "total" in totals.limited), " tokens")
    if totals.cost_usd is not None:
        inexact = "costUsd" in totals.limited, "costUsd" in totals.approximate
        amount = Dollars(totals.cost_usd, *inexact)
    if report.scope == "range":
        where = range_text(report.since, report.until, report.timezone)
        change = change_text(report)
        yield Paragraph((amount, " ", where, change and f", {change}", "."), "bold")
    else:
        session = report.sessions[0] if len(report.sessions) == 1 else None
        title = (": ", UserText(_cut(session.title))) if session and session.title else "."
        noun = "session" if report.scope == "session" else "Run"
        yield Paragraph((amount, f" for this {noun}", title), "bold")
        if session is not None and session.started_at and session.last_call_at:
            names = [UserText(name) for name in (session.agent, session.branch) if name]
            times = Time(session.started_at), " to ", Time(session.last_call_at)
            yield Paragraph(joined([*names, times]), "dim", attached=True)
    facts: list[Text] = [(Tokens(totals.input), " tokens of input")]
    if totals.cache_hit_rate is not None:
        facts = [(facts[0], " (", Share(totals.cache_hit_rate), " cached)")]
    if totals.calls:
        sessions = f" of {counted(report.session_count, 'session')}" * (report.scope == "range")
        facts.append(f" in {counted(totals.calls, 'call')}{sessions}")
    priced = ", at list prices." if totals.cost_usd is not None else "."
    yield Paragraph((*facts, priced), "dim", attached=True)


def change_text(report: Explanation) -> str:
    """Word how the cost differs from that of the period before. Empty if that is not known."""
    now, before = report.totals.cost_usd, report.previous and report.previous.cost_usd
    if now is None or not before:
        return ""
    if abs(change := now / before - 1) < 0.005:
        return "the same as the period before"
    if change >= 2:
        return f"{now / before:,.0f} times the period before"
    return f"{'up' if change > 0 else 'down'} {abs(change):.0%} on the period before"


def _where_it_went(report: Explanation) -> Iterator[Element]:
    """Yield the table of groups and their largest parts: in dollars, or if unpriced in tokens."""
    priced = bool(report.totals.cost_usd)
    whole = (report.totals.cost_usd if priced else report.totals.input) or 1
    counts = {MISS + found.cause: found.count for found in report.misses}

    def size(found: Part | GroupTotal) -> float:
        return (found.cost_usd or 0) if priced else found.input

    def figures(found: Part | GroupTotal) -> list[Cell]:
        amount = Dollars(found.cost_usd, bool(found.limited)) if priced else Tokens(found.input)
        return [amount, share_of(size(found), whole)]

    rows, largest = [], max(map(size, report.groups))
    for group in report.groups:
        if size(group) < whole / 200 and not (group.id == "misses" and counts):
            continue
        label = Styled(group.label, "bold")
        rows.append(Row([label, *figures(group), Bar(size(group), largest)]))
        members = [part for part in report.parts if part.group == group.id]
        if group.id == "output":  # the group says it all, unless there are fees to speak of
            members = [part for part in members[1:] if size(part) >= _LEAST_MEMBER_SHARE * whole]
        for rank, part in enumerate(members[:_MEMBERS]):
            if not rank or group.id == "misses" or size(part) >= _LEAST_MEMBER_SHARE * whole:
                times = f" ({counts[part.id]:,}x)" if part.id in counts else ""
                rows.append(Row([(UserText(part.label), times), *figures(part)], indent=1))
    note = "each call pays again for all that is in its context"
    yield Heading("Where it went" if priced else "Where the input went", note)
    yield Table([Column(fit="cut"), Column(), Column(), Column()], rows)


def _unused(report: Explanation) -> Iterator[Element]:
    ids, lists = report.never_used, list[Text]()
    for prefix, noun in NOUNS.items():
        if names := [found.removeprefix(prefix) for found in ids if found.startswith(prefix)]:
            shown: list[Text] = [UserText(name) for name in names[:_UNUSED_NAMES]]
            more = ", ..." * (len(names) > _UNUSED_NAMES)
            lists.append((counted(len(names), noun), " (", joined(shown), more, ")"))
    if lists:
        yield Paragraph(("Loaded and never used: ", joined(lists, "; "), "."))


def _sessions(report: Explanation) -> Iterator[Element]:
    if report.sessions:
        shown = report.sessions[:_SESSIONS]
        yield Heading("Dearest sessions", "`explain --session ID` opens one; `sessions` lists all")
        yield session_table(shown, brief=True)


def _context_over_time(calls: Sequence[Call]) -> Iterator[Element]:
    own = [call for call in calls if call.origin == "root"] or calls
    if len(own) < 2:
        return
    sizes = [call.input for call in own]
    compactions = sum(call.after_compaction for call in own)
    note = f"from {compact(sizes[0])} tokens to at most {compact(max(sizes))}"
    yield Heading(
        "Context, call by call",
        note + f"; {counted(compactions, 'compaction')}" * bool(compactions),
    )
    yield Sparkline(sizes)


def _additions(report: Explanation) -> Iterator[Element]:
    rows = [
        Row(
            [
                UserText(f"{found.label}: {found.name}" if found.name else found.label),
                Tokens(found.tokens),
                Count(found.calls),
                Dollars(found.cost_usd),
            ]
        )
        for found in (report.additions or [])[:_DETAIL_ROWS]
    ]
    if rows:
        yield Heading("Dearest additions", "what one item cost over the calls that carried it")
        yield Table([Column("", "cut"), Column("tokens"), Column("calls"), Column("cost")], rows)


def _misses(calls: Sequence[Call]) -> Iterator[Element]:
    missed = [(call.at, call.miss) for call in calls if call.miss]
    dearest = sorted(missed, key=lambda pair: (-(pair[1].cost_usd or 0), -pair[1].tokens))
    rows = [
        Row(
            [
                Time(at),
                miss.label + f" ({_span(miss.pause_seconds)})" * (miss.cause == "idle"),
                Tokens(miss.tokens),
                Dollars(miss.cost_usd),
            ]
        )
        for at, miss in sorted(dearest[: 2 * _DETAIL_ROWS], key=lambda pair: pair[0])
    ]
    if rows:
        yield Heading("Cache misses", _rest(len(missed), len(rows)))
        columns = [Column("at", "keep"), Column("cause"), Column("lost"), Column("extra cost")]
        yield Table(columns, rows)


def _subagents(report: Explanation) -> Iterator[Element]:
    subagents = report.subagents or []
    rows = [
        Row(
            [
                UserText(found.type or "unnamed"),
                UserText(found.title),
                Count(found.calls),
                Dollars(found.cost_usd, "costUsd" in found.limited),
            ]
        )
        for found in subagents[: 2 * _DETAIL_ROWS]
    ]
    if rows:
        yield Heading("Sub-agents", _rest(len(subagents), len(rows)))
        columns = [Column("type", "cut"), Column("task", "cut"), Column("calls"), Column("cost")]
        yield Table(columns, rows)


def _resume(report: Explanation) -> Iterator[Element]:
    if len(report.sessions) == 1 and report.sessions[0].resume:
        yield Paragraph(("Resume it: ", UserText(report.sessions[0].resume)), wrap=False)


def _cut(title: str) -> str:
    return title if len(title) <= _TITLE_LENGTH else f"{title[: _TITLE_LENGTH - 3]}..."


def _rest(count: int, shown: int) -> str:
    return f"the {shown} dearest of {count:,}; --json has all" if count > shown else ""


def _span(seconds: int) -> str:
    if seconds < 2 * 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.0f} h" if seconds < 48 * 3600 else f"{seconds / 86_400:.0f} days"
