"""Building reports on the service's state, once every log has been read to its end."""

import sqlite3
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from agentteam.collector.collector import Collector
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.delivery.read_through import ReadThrough
from agentteam.collector.delivery.server import RetiredError
from agentteam.collector.state.ceded import Ceded
from agentteam.core.errors import InputError
from agentteam.queries.query import Query
from agentteam.reports.analysis.refs import Refs
from agentteam.reports.flags import CollectorStatus, SourceProblem
from agentteam.reports.requests import AnalyzeRequest
from agentteam.reports.usage.groups import Part
from agentteam.reports.usage.model import LOG_GROUPINGS, UsageReport, UsageRequest
from agentteam.reports.usage.report import Range, usage_report
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.tsdb.schema import USAGE

from .recovery import is_damage

if TYPE_CHECKING:
    from agentteam.reports.analysis.model import Analysis
    from agentteam.reports.explain.history import History
    from agentteam.reports.explain.model import (
        ExplainRequest,
        Explanation,
        SessionsReport,
        SessionsRequest,
    )
    from agentteam.reports.explain.scope import Context

    from .operations.operation import Caller
    from .service import Service
    from .session_source import CollectedSessions

T = TypeVar("T")
Builder = Callable[[Collector, Query, CollectorStatus], T]
Environment = Mapping[str, str] | None


class Reporting:
    """Connects the report builders to the collector and the TSDB."""

    def __init__(self, service: "Service") -> None:
        self._service = service
        self.refs = Refs()
        self._history: tuple[CollectedSessions, History] | None = None
        self.last_built = 0.0  # when a report was last begun or finished, by the monotonic clock

    @property
    def has_history(self) -> bool:
        return self._history is not None

    def history_of(self, collector: Collector) -> "History":
        """Return the sessions' breakdowns and timelines, which are kept while the collector is."""
        return self._sessions_and_history(collector)[1]

    def sessions_of(self, collector: Collector) -> "CollectedSessions":
        """Return the calls and timelines that `history_of` works from."""
        return self._sessions_and_history(collector)[0]

    def _sessions_and_history(self, collector: Collector) -> "tuple[CollectedSessions, History]":
        from agentteam.reports.explain.history import History

        from .session_source import CollectedSessions

        service = self._service
        with service.lock:
            if self._history is None or self._history[0].collector is not collector:
                source = CollectedSessions(collector, service.lock)
                self._history = source, History(source, service.prices)
            return self._history

    def usage(
        self,
        request: UsageRequest,
        environment: Environment = None,
        *,
        with_folders: bool = False,
        asked_at: float | None = None,
    ) -> UsageReport:
        """Build the totals. `with_folders` adds projects' folders, for local reports only."""

        def report(collector: Collector, query: Query, status: CollectorStatus) -> UsageReport:
            service = self._service
            from_logs = set(request.by).intersection(LOG_GROUPINGS)
            split = partial(self._split_by_logs, request, collector) if from_logs else None
            first_weekday = service.settings.first_weekday
            return usage_report(request, query, service.prices, status, first_weekday, split)

        self._service.tariffs.prepare()  # before the lock is taken, which a first import holds
        return self.build(
            report,
            environment,
            request.host,
            with_folders=with_folders and "agent" in request.by,
            asked_at=asked_at,
        )

    def local_usage(self, request: UsageRequest) -> UsageReport:
        """Build this machine's totals from its state, reading no log and asking no server."""

        def report(collector: Collector) -> UsageReport:
            query, status = self._local_query(collector), self._status(collector, None)
            return usage_report(request, query, self._service.prices, status)

        self._service.tariffs.prepare()
        return self._service.use(report, deliver=False)

    def local_context(self, collector: Collector, caller: "Caller") -> "Context":
        """Return what a report of sessions is built from, with the state in place of the TSDB."""
        query, status = self._local_query(collector), self._status(collector, None)
        return self._context(caller, collector, query, status)

    def _local_query(self, collector: Collector) -> Query:
        budget = self._service.settings.limits.query_points
        return Query(collector.state.points, NO_HOST, collector.epoch, budget)

    def _split_by_logs(
        self, request: UsageRequest, collector: Collector, parts: list[Part], span: Range
    ) -> list[Part]:
        from agentteam.reports.explain.groupings import split_by_logs
        from agentteam.reports.explain.source import Selection

        settings = self._service.settings
        if "ticket" in request.by and settings.tickets is None:
            raise InputError(
                "by: `ticket` needs a pattern in tsdb.yaml, such as `tickets: '[A-Z]+-[0-9]+'`"
            )
        has_others = any(s.host != collector.host for part in parts for s in part.totals.usage)
        with self._service.lock:
            ceded = Ceded(collector.state.db).between(*span) if has_others else {}
        if any(bucket.amounts for bucket in ceded.values()):
            raise InputError(
                "host: another host counts some of the calls in this machine's logs, so a team's "
                "totals cannot be split by those logs. Leave out `host`, or this grouping"
            )
        selection = Selection(*span, request.agent, request.runtime, request.model)
        history = self.history_of(collector)
        return split_by_logs(parts, selection, history, collector.host, settings.ticket_of)

    def explain(self, request: "ExplainRequest", caller: "Caller") -> "Explanation":
        from agentteam.reports.explain.report import explain_report

        return self.from_history(partial(explain_report, request), caller)

    def sessions(self, request: "SessionsRequest", caller: "Caller") -> "SessionsReport":
        from agentteam.reports.explain.sessions import sessions_report

        return self.from_history(partial(sessions_report, request), caller)

    def from_history(self, builder: "Callable[[Context], T]", caller: "Caller") -> T:
        """Run a builder that reads sessions from their logs."""
        self._service.tariffs.prepare()
        return self.build(
            lambda *parts: builder(self._context(caller, *parts)),
            caller.environment,
            asked_at=caller.asked_at,
        )

    def _context(
        self, caller: "Caller", collector: Collector, query: Query, status: CollectorStatus
    ) -> "Context":
        from agentteam.reports.explain.scope import Context

        def find_run(ref: str, agent: str | None) -> tuple[int, int]:
            from agentteam.queries.detail import DetailQuery
            from agentteam.reports.analysis.scope import named_launch

            own_run = collector.run_of_launch(caller.launch) if caller.launch else None
            launches = DetailQuery(query, status.now).launches(agent)
            run = named_launch(AnalyzeRequest(run=ref, agent=agent), launches, self.refs, own_run)
            return int(run.run, 16), run.started

        history, oldest = self.history_of(collector), collector.totals_horizon()
        return Context(history, query, status, find_run, caller.variables, oldest)

    def analyze(self, request: AnalyzeRequest, environment: Environment = None) -> "Analysis":
        """Build an analysis, leaving the detail switch as it is."""
        from agentteam.reports.analysis.report import ReportContext, analysis_report

        service = self._service

        def report(collector: Collector, query: Query, status: CollectorStatus) -> "Analysis":
            own_run = collector.run_of_launch(request.launch) if request.launch else None
            context = ReportContext(
                self.refs,
                service.key,
                service.switch.on,
                collector.is_active,
                service.prices,
                own_run,
            )
            return analysis_report(request, query, context, status)

        return self.build(report, environment)

    def build(
        self,
        builder: Builder[T],
        environment: Environment,
        host: str | None = None,
        *,
        with_folders: bool = False,
        asked_at: float | None = None,
    ) -> T:
        """Read what is new in the logs, then run a report builder.

        On a TSDB server the builder runs outside the service's lock, so that a slow server holds
        up neither events nor collection. `host` is the report's, if that may be another machine.
        """
        service = self._service

        def prepare(collector: Collector) -> Callable[[], T]:
            collector.catch_up(environment, asked_at)
            sender, budget = service.sender, service.settings.limits.query_points
            own_host_only = host in (None, collector.host)
            read_through = ReadThrough(sender.server, own_host_only) if sender else None
            query = Query(read_through or service.tsdb, collector.host, collector.epoch, budget)
            status = self._status(collector, read_through)
            if with_folders:
                status = status._replace(folders=collector.project_folders())
            run = partial(builder, collector, query, status)
            if read_through:
                return run
            report = run()
            return lambda: report

        self.last_built = time.monotonic()
        run = service.use(prepare, deliver=False)
        try:
            return run()
        except Exception as error:
            if not (isinstance(error, RetiredError | sqlite3.Error) or is_damage(error)):
                raise
            # The state was reopened meanwhile, or needs the recovery that `use` gives it.
            return service.use(lambda collector: prepare(collector)(), deliver=False)
        finally:
            self.last_built = time.monotonic()
            if sender := service.sender:
                sender.has_pending = True
                service.wake_sender()

    def _status(self, collector: Collector, read_through: ReadThrough | None) -> CollectorStatus:
        problems = [SourceProblem(p.runtime, p.code, p.modified) for p in collector.survey.problems]
        flags = read_through.flags if read_through else []
        # Only the adapters of runtimes that have logs are loaded.
        used = {runtime for (runtime, _), paths in collector.survey.files.items() if paths}
        unlogged = {name: calls for name in used if (calls := ADAPTERS[name].unlogged)}
        has_usage = bool(collector.recorder.points.series_of(USAGE))
        settings = self._service.settings
        status = CollectorStatus(self._service.now(), problems, unlogged, flags, has_usage)
        return status._replace(user=settings.user or "", team=settings.team or "")
