"""Connecting a newly opened collector to its TSDB, and cleaning up after a change of back end."""

import os
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING

from agentteam.collector.collector import Collector
from agentteam.collector.delivery.destination import DESTINATION
from agentteam.collector.delivery.sender import Pricing, Sender
from agentteam.collector.delivery.server import Server
from agentteam.core.clock import END_OF_TIME
from agentteam.core.home import layout
from agentteam.tsdb import embedded
from agentteam.tsdb.schema import ACTIVITY

if TYPE_CHECKING:
    from .service import Service


def connect(service: "Service", collector: Collector) -> Sender | None:
    """Return the sender for a TSDB server, or None on the embedded back end."""

    @cache
    def pricing() -> Pricing:
        from .costs import pricing_of

        return pricing_of(service.settings.prices, service.prices)

    _clean_former_backend(service, collector)
    if not service.tsdb.remote:
        return None
    return Sender(Server(collector, service.folder, service.lock, service.notify), pricing)


def _clean_former_backend(service: "Service", collector: Collector) -> None:
    """Delete the detail left in the former back end, where nothing would expire it."""
    tsdb, last = service.tsdb, collector.state.notes.get(DESTINATION)
    if tsdb.remote and os.path.exists(os.path.join(service.folder, layout.EMBEDDED_TSDB)):
        with closing(embedded.Embedded(service.folder)) as former:
            if last and last.identity == former.identity:
                collector.enqueue_detail()  # the server may never answer, and be given up
            former.delete("detail", collector.host, END_OF_TIME)
    former_runs = last.detail_identity if last else ""
    left = former_runs not in (tsdb.identity, tsdb.detail_identity)
    had_any = collector.recorder.points.series_of(ACTIVITY)
    if left and had_any and former_runs.startswith("victoriametrics"):
        service.notify(
            "This machine no longer deletes the Run detail that it sent to the former "
            "VictoriaMetrics, where it stays for as long as that server's retention."
        )
