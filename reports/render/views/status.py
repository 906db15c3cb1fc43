"""The `status` report, as a document."""

from datetime import datetime

import msgspec

from agentteam.core.clock import MINUTE
from agentteam.core.text import duration
from agentteam.reports.render.document import (
    Bar,
    Cell,
    Column,
    Document,
    Dollars,
    Element,
    Figure,
    Heading,
    Paragraph,
    Row,
    Share,
    Style,
    Styled,
    Table,
    Text,
    Time,
    Tokens,
    UserText,
    joined,
    marked,
    share_of,
)
from agentteam.reports.status.budgets import WARNING
from agentteam.reports.status.model import ActiveSession, BudgetStatus, Limit, StatusReport
from agentteam.runtimes.registry import RUNTIMES

from .sessions import brief_notes, short_ids

_SHOWN_IN_PLACE = ("no_usage", "no_limit_reading")


def status_document(report: StatusReport) -> Document:
    notes = [flag for flag in report.data_quality if flag.code not in _SHOWN_IN_PLACE]
    return [
        *_sessions(report),
        *_limits(report),
        *_today(report),
        *_budgets(report.budgets),
        *brief_notes(notes),
    ]


def _sessions(report: StatusReport) -> list[Element]:
    heading = Heading("Active sessions", ("at ", Time(report.at)))
    if not report.sessions:
        return [heading, Paragraph("None has had a call in the last hour.", attached=True)]
    ids = short_ids([session.id or "" for session in report.sessions])
    columns = [
        *(Column("id", "keep"), Column("project", "cut"), Column("context", "keep")),
        *(Column("cost"), Column("per hour"), Column("cache", "keep"), Column("a miss")),
        Column("title", "cut", optional=True),
    ]
    rows = [
        Row(
            [
                UserText(ids[session.id or ""]),
                UserText(session.agent or ""),
                _context(session),
                _cost(session.cost_usd, session),
                _cost(session.usd_per_hour, session),
                _cache(session, report.at),
                Dollars(session.miss_cost_usd, approximate=True),
                UserText(session.title),
            ]
        )
        for session in report.sessions
    ]
    return [heading, Table(columns, rows)]


def _cost(usd: float | None, owner: object) -> Figure:
    """Return an amount with the marks that its owner has on its cost."""
    return marked(Dollars, {**msgspec.to_builtins(owner), "costUsd": usd}, "costUsd")


def _context(session: ActiveSession) -> Text:
    used, size = session.context.used, session.context.size
    if used is None or not size:
        return (Tokens(used),)
    return Styled((share_of(used, size), " of ", Tokens(size)), _style(100 * used / size))


def _cache(session: ActiveSession, now: str) -> Text:
    if session.cache_expires_at is None:
        return "none"
    left, is_assumed = _between(now, session.cache_expires_at), session.cache_lifetime == "assumed"
    if left > 0:
        return f"{'~' * is_assumed}{duration(left)} left"
    return "cold?" if is_assumed else Styled("cold", "notice")


def _limits(report: StatusReport) -> list[Element]:
    missing = [flag for flag in report.data_quality if flag.code == "no_limit_reading"]
    elements: list[Element] = [Heading("Subscription limits")] if report.limits or missing else []
    if report.limits:
        titles = "limit", "used", "", "resets", "at this pace", "read"
        rows = [_limit_row(limit, report.at) for limit in report.limits]
        elements.append(Table([Column(title, "keep") for title in titles], rows))
    for flag in missing:
        text = flag.reason, " ", Styled(flag.advice or "", "dim")
        elements.append(Paragraph(text, attached=not report.limits))
    # Limits that share a runtime and a length, such as one for each model, share their sessions.
    windows = {(limit.runtime, limit.window_minutes): limit for limit in reversed(report.limits)}
    for limit in reversed(windows.values()):
        elements += _dearest(limit) if limit.sessions else []
    return elements


def _limit_row(limit: Limit, now: str) -> Row:
    age = _between(limit.observed_at, now)
    read = f"{duration(age)} ago" if age >= MINUTE else "just now"
    if limit.used_percent is None:
        return Row([_name_of(limit), Share(None), "", "has reset", "", read], "dim")
    resets = f"in {duration(_between(now, limit.resets_at))}" if limit.resets_at else "not given"
    pace: Text = "n/a" if limit.percent_per_hour is None else "lasts"
    if limit.used_percent >= 100:
        pace = "full"
    elif limit.full_at:
        pace = Styled(f"full in {duration(_between(now, limit.full_at))}", "warning")
    used = Share(limit.used_percent / 100), Bar(min(limit.used_percent, 100), 100)
    return Row([_name_of(limit), *used, resets, pace, read], _style(limit.used_percent))


def _name_of(limit: Limit) -> Text:
    runtime = (
        RUNTIMES[limit.runtime].title if limit.runtime in RUNTIMES else UserText(limit.runtime)
    )
    name = (" ", UserText(limit.name)) if limit.name else ""
    return runtime, name, " ", duration(limit.window_minutes * MINUTE)


def _dearest(limit: Limit) -> list[Element]:
    ids = short_ids([session.id for session in limit.sessions if session.id])
    rows = [
        Row(
            [
                _cost(session.cost_usd, session),
                share_of(session.cost_usd, limit.cost_usd),
                UserText(ids.get(session.id or "", "")),
                UserText(session.agent or ""),
                UserText(session.title),
            ]
        )
        for session in limit.sessions
    ]
    columns = [Column(), Column(), Column("", "keep"), Column("", "cut"), Column("", "cut")]
    whole = _cost(limit.cost_usd, limit), " at list prices"
    return [Heading(("Dearest in the ", _name_of(limit), " window"), whole), Table(columns, rows)]


def _today(report: StatusReport) -> list[Element]:
    totals = msgspec.to_builtins(report.today)
    if totals["input"] is None:
        return [Heading("Today"), Paragraph("No usage so far.", attached=True)]
    figures: list[Text] = [
        Styled(marked(Dollars, totals, "costUsd"), "bold"),
        (marked(Tokens, totals, "input"), " tokens in"),
        (marked(Tokens, totals, "output"), " out"),
    ]
    return [Heading("Today"), Paragraph(joined(figures), attached=True)]


def _budgets(budgets: list[BudgetStatus]) -> list[Element]:
    columns = [Column("budget", "cut"), Column("period", "keep")]
    columns += map(Column, ("spent", "of", "used", "", "projected"))
    rows = []
    for budget in budgets:
        figures, spent = msgspec.to_builtins(budget), budget.spent_usd
        figures["share"] = None if spent is None else spent / budget.usd
        cells: list[Cell] = [
            *(UserText(budget.name), budget.period),
            *(marked(Dollars, figures, "spentUsd"), Dollars(budget.usd)),
            Share(figures["share"], bool(budget.limited), bool(budget.approximate)),
            Bar(spent and min(spent, budget.usd), budget.usd),
            marked(Dollars, figures, "projectedUsd"),
        ]
        rows.append(Row(cells, "" if budget.state == "ok" else "warning"))
    return [Heading("Budgets"), Table(columns, rows)] if budgets else []


def _style(percent: float) -> Style:
    return "warning" if percent >= WARNING else ""


def _between(earlier: str, later: str) -> int:
    span = datetime.fromisoformat(later) - datetime.fromisoformat(earlier)
    return int(span.total_seconds() * 1000)
