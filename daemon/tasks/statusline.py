"""Keeps the figures that the status line reads up to date, while any session shows the line."""

import heapq
import os
from functools import partial
from typing import TYPE_CHECKING

from agentteam.collector.collector import Collector
from agentteam.core.clock import DAY, END_OF_TIME, MINUTE
from agentteam.core.home import statusline
from agentteam.core.home.statusline import ABOUT, AT_LEAST, EXACT, Figures, SessionFigures
from agentteam.core.zone import local_zone
from agentteam.reports.usage.model import UsageTotals
from agentteam.reports.usage.report import sum_of

if TYPE_CHECKING:
    from agentteam.daemon.service import Service

_LATEST_CALLS = 8  # the log can be a few calls ahead of the status line's input


class FiguresWriter:
    """Writes the status line's figures. `refresh` follows each pass, and skips unchanged data."""

    def __init__(self, service: "Service") -> None:
        self._service = service
        self._written: object = None
        self._sessions: dict[str, int] = {}  # by the name of their record
        self.close()  # a daemon that was killed has left its own

    def refresh(self) -> None:
        service, now = self._service, self._service.now()
        names = statusline.record_names(service.folder, now)
        shares = [(found.spent_usd or 0) / found.usd for found in service.budget_statuses]
        terms = (names, service.version, now // MINUTE, shares) if names else None
        if terms != self._written:
            build = partial(self._figures, names, max(shares, default=0))
            figures = service.use(build, deliver=False) if names else None
            statusline.write_figures(service.folder, figures)
            self._written = terms

    def close(self) -> None:
        """Delete the figures, which nothing would keep current or expire."""
        statusline.write_figures(self._service.folder, None)

    def _figures(self, names: list[str], budget_share: float, collector: Collector) -> Figures:
        from agentteam.reports.status.budgets import period_of
        from agentteam.reports.status.report import today_request

        service, now, zone = self._service, self._service.now(), local_zone() or "UTC"
        source = service.reports.sessions_of(collector)
        recent = source.sessions(now - DAY, END_OF_TIME)
        if not all(self._sessions.get(name) in recent for name in names):
            key, ids = service.key, source.ids().items()
            self._sessions = {
                statusline.record_name(key, name): found for name, found in ids if found in recent
            }
        sessions = {
            name: self._session_figures(collector, self._sessions[name])
            for name in names
            if name in self._sessions
        }
        today = service.reports.local_usage(today_request(zone, now)).totals
        _, midnight = period_of("day", zone, now)
        return Figures(midnight, *_cost_of(today), budget_share, sessions)

    def _session_figures(self, collector: Collector, session: int) -> SessionFigures:
        source, prices = self._service.reports.sessions_of(collector), self._service.prices
        observations = source.observations(session)
        own = (call for call in observations if call.origin == "root" and call.input)
        latest = heapq.nlargest(_LATEST_CALLS, own, key=lambda call: call.at)
        per_token, model = None, statusline.model_checksum(latest[0].model if latest else "")
        if latest and (rates := prices.rates_of_call(latest[0])):
            is_hourly = next((call.cache_write_1h for call in latest if call.cache_write), 0)
            write = rates.write_1h if is_hourly else rates.write
            per_token = rates.fresh, rates.read, write, rates.output
        # A call that is under way is no gap in the figure: the line adds it once it has ended.
        last_at = latest[0].at if latest else 0
        ended = (call for call in observations if call.kind != "none" or call.at < last_at)
        totals, _ = sum_of(source.totals_of(ended), prices)
        calls = sorted((call.input, call.output) for call in latest)
        return SessionFigures(
            *_cost_of(totals), *_read_to(collector, session), calls, per_token, model
        )


def _read_to(collector: Collector, session: int) -> tuple[int, int]:
    """Return the inode of a session's own log, and how many of its bytes have been read."""
    cursors = [
        collector.sources.cursor_of(path)
        for _, path in collector.logs_of(session)
        if not os.path.basename(path).startswith("agent-")
    ]
    newest = max(cursors, key=lambda cursor: cursor.signature[2], default=None)
    return (newest.signature[0], newest.offset) if newest else (0, 0)


def _cost_of(totals: UsageTotals) -> tuple[float | None, int]:
    """Return a cost, which is None if no call has a price, and how far it can be trusted."""
    trust = ABOUT if totals.approximate else AT_LEAST if "costUsd" in totals.limited else EXACT
    return 0.0 if totals.input is None else totals.cost_usd, trust
