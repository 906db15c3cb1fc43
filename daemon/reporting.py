"""Building reports on the service's state, once every log has been read to its end."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from agentteam.collector.collector import Collector
from agentteam.collector.delivery.read_through import ReadThrough
from agentteam.collector.delivery.server import RetiredError
from agentteam.queries.query import Query
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.analysis.report import ReportContext, analysis_report
from agentteam.reports.flags import CollectorStatus, SourceProblem
from agentteam.reports.models import UsageReport
from agentteam.reports.pricing.price_book import load_tables
from agentteam.reports.requests import AnalyzeRequest, UsageRequest
from agentteam.reports.usage.report import usage_report
from agentteam.runtimes.adapters import ADAPTERS

if TYPE_CHECKING:
    from .service import Service

T = TypeVar("T")
Environment = Mapping[str, str] | None
_UNLOGGED = {name: adapter.unlogged for name, adapter in ADAPTERS.items() if adapter.unlogged}


class Reporting:
    """Connects the report builders to the collector and the TSDB."""

    def __init__(self, service: "Service") -> None:
        self._service = service

    def usage(self, request: UsageRequest, environment: Environment = None) -> UsageReport:
        def report(collector: Collector, query: Query, status: CollectorStatus) -> UsageReport:
            return usage_report(request, query, self._service.prices, status)

        load_tables()  # slow the first time, so it is done before the lock is taken
        return self.build(report, environment)

    def analyze(self, request: AnalyzeRequest, environment: Environment = None) -> Analysis:
        """Build an analysis, leaving the detail switch as it is."""
        service = self._service

        def report(collector: Collector, query: Query, status: CollectorStatus) -> Analysis:
            context = ReportContext(
                service._refs, service.key, service.switch.on, collector.is_active
            )
            return analysis_report(request, query, context, status)

        return self.build(report, environment)

    def build(
        self, builder: Callable[[Collector, Query, CollectorStatus], T], environment: Environment
    ) -> T:
        """Read what is new in the logs, then run a report builder."""
        service = self._service

        def report(collector: Collector) -> T:
            collector.catch_up(environment)
            read_through = ReadThrough(service.sender.server) if service.sender else None
            budget = service.settings.limits.query_points
            query = Query(read_through or service.tsdb, collector.host, collector.epoch, budget)
            return builder(collector, query, self._status(collector, read_through))

        if service.sender is not None and service.sender.failures:
            self._await_server(environment)
        return service.use(report)

    def _await_server(self, environment: Environment) -> None:
        """Wait for a failing server outside the lock, so that collection goes on."""
        self._service.use(lambda collector: collector.catch_up(environment), deliver=False)
        if (sender := self._service.sender) is not None:
            with suppress(RetiredError):
                sender.server.store_limits("totals")

    def _status(self, collector: Collector, read_through: ReadThrough | None) -> CollectorStatus:
        problems = [SourceProblem(p.runtime, p.code, p.modified) for p in collector.survey.problems]
        flags = read_through.flags if read_through else []
        return CollectorStatus(self._service.now(), problems, _UNLOGGED, flags)
