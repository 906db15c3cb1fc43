"""`GET /metrics`, for Prometheus: live per-Agent counters, and the collector's health."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from agentteam.collector.collector import Collector
from agentteam.collector.prometheus_counters import Counts, high_marks
from agentteam.core.clock import bucket_of
from agentteam.core.errors import ProductError
from agentteam.core.home import layout
from agentteam.core.home.tokens import ensure_token
from agentteam.daemon.service import Service
from agentteam.runtimes.environment import log_environment

from .requests import require_token

if TYPE_CHECKING:
    from prometheus_client import Metric

_LOCK_TIMEOUT_SECONDS = 2  # a stalled collector must still be able to say so
_COUNTERS = {
    "input_tokens": "Input tokens, with cache reads and writes.",
    "output_tokens": "Output tokens, with reasoning.",
    "cache_read_tokens": "Input tokens that were read from a cache.",
    "cache_write_tokens": "Input tokens that were written to a cache.",
    "model_calls": "Model calls that are listed one by one.",
}


def routes(service: Service) -> list[BaseRoute]:
    tokens = [ensure_token(service.folder, n) for n in (layout.METRICS_TOKEN, layout.DAEMON_TOKEN)]
    exporter = _Exporter(service)

    def scrape(request: Request) -> Response:
        require_token(request, *tokens, name=f"the token in {layout.METRICS_TOKEN}")
        from prometheus_client import generate_latest

        text = generate_latest(exporter)
        return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")

    return [Route("/metrics", scrape)]


class _Exporter:
    def __init__(self, service: Service) -> None:
        self._service, self._counted = service, ""
        self._caught_up_at = service.now()
        self._counts: Counts = {}
        self._spend: list[Metric] = []
        self._limits: list[Metric] = []
        self._spend_as_of: object = None
        self._health: list[tuple[str, str, int]] = []

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        from .gauges import budget_gauges

        service = self._service
        if service.lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS):
            try:
                with suppress(ProductError):  # it shows as lag
                    service.use(self._refresh)
            finally:
                service.lock.release()
        for figure, help in _COUNTERS.items():
            family = CounterMetricFamily(f"agentteam_{figure}", help, labels=("agent", "runtime"))
            for (name, *labels), value in sorted(self._counts.items()):
                if name == figure:
                    family.add_metric(labels, value)
            yield family
        yield from self._spend
        yield from self._limits
        yield from budget_gauges(service)
        lag = max(service.now() - self._caught_up_at, 0) / 1000
        sender = service.sender
        for name, help, level in (
            ("collector_lag_seconds", "Time since the logs were last read to their end.", lag),
            ("tsdb_up", "1 unless delivery is failing.", not (sender and sender.failures)),
            *self._health,
        ):
            yield GaugeMetricFamily(f"agentteam_{name}", help, level)

    def _refresh(self, collector: Collector) -> None:
        from .gauges import cost_gauges, limit_gauge

        collector.catch_up(log_environment())
        self._caught_up_at = collector.caught_up_at
        if self._counted != (version := self._service.version):
            self._counts, self._counted = high_marks(collector.recorder), version
        if self._spend_as_of != (as_of := (version, bucket_of(self._service.now()))):
            self._spend, self._spend_as_of = cost_gauges(self._service, collector), as_of
        self._limits = [limit_gauge(collector)]
        survey, cursor_of = collector.survey, collector.sources.cursor_of
        skipped = sum(cursor_of(path).skipped for paths in survey.files.values() for path in paths)
        unread = sum(problem.code != "torn_line" for problem in survey.problems)
        self._health = [
            ("collector_skipped_lines", "Log lines skipped as broken or unknown.", skipped),
            (
                "collector_unread_logs",
                "Logs that cannot be read, or are of no known format.",
                unread,
            ),
            ("outbox_points", "Points not yet known to be stored.", sum(collector.outbox.depth())),
        ]
