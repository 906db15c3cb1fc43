"""`GET /metrics`, for Prometheus: live per-Agent counters, and the collector's health."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from agentteam.collector.collector import Collector
from agentteam.collector.prometheus_counters import Counts, high_marks
from agentteam.core.errors import ProductError
from agentteam.core.home.paths import write_private
from agentteam.daemon.client.address import read_token
from agentteam.daemon.doctor import metrics_token_file
from agentteam.daemon.service import Service
from agentteam.runtimes.environment import log_environment

from .requests import has_token

if TYPE_CHECKING:
    from prometheus_client import Metric

_PATIENCE_SECONDS = 2  # a stalled collector must still be able to say so
_COUNTERS = {
    "input_tokens": "Input tokens, with cache reads and writes.",
    "output_tokens": "Output tokens, with reasoning.",
    "cache_read_tokens": "Input tokens that were read from a cache.",
    "cache_write_tokens": "Input tokens that were written to a cache.",
    "model_calls": "Model calls that are listed one by one.",
}


def routes(service: Service) -> list[BaseRoute]:
    path = Path(metrics_token_file(service.folder))
    if not path.exists() or len(path.read_bytes().strip()) < 32:
        write_private(str(path), f"{os.urandom(24).hex()}\n".encode())
    tokens = path.read_text("ascii", "ignore").strip(), read_token(service.folder)
    exporter = _Exporter(service)

    def scrape(request: Request) -> Response:
        if not any(has_token(request, token) for token in tokens):
            raise HTTPException(401, "the token in metrics.token is missing or wrong")
        from prometheus_client import generate_latest

        text = generate_latest(exporter)
        return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")

    return [Route("/metrics", scrape)]


class _Exporter:
    def __init__(self, service: Service) -> None:
        self._service, self._counted = service, ""
        self._caught_up_at = service.now()
        self._counts: Counts = {}
        self._health: list[tuple[str, str, int]] = []

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        service = self._service
        if service.lock.acquire(timeout=_PATIENCE_SECONDS):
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
        lag = max(service.now() - self._caught_up_at, 0) / 1000
        sender = service.sender
        for name, help, level in (
            ("collector_lag_seconds", "Time since the logs were last read to their end.", lag),
            ("tsdb_up", "1 unless delivery is failing.", not (sender and sender.failures)),
            *self._health,
        ):
            yield GaugeMetricFamily(f"agentteam_{name}", help, level)

    def _refresh(self, collector: Collector) -> None:
        collector.catch_up(log_environment())
        self._caught_up_at = collector.caught_up_at
        if self._counted != (version := self._service.version):
            self._counts, self._counted = high_marks(collector.recorder), version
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
