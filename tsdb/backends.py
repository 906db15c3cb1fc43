"""Choosing the back end that the settings name."""

from agentteam.config.backend import BackendSettings

from .embedded import Embedded
from .port import Tsdb


def open_backend(settings: BackendSettings, folder: str) -> Tsdb:
    """Return the back end. No connection is opened yet, so this works during an outage."""
    if settings.backend == "victoriametrics":
        from agentteam.tsdb.servers.victoriametrics import VictoriaMetrics

        return VictoriaMetrics(settings, folder)
    if settings.backend == "influxdb":
        from agentteam.tsdb.servers.influxdb import InfluxDb

        return InfluxDb(settings, folder)
    return Embedded(folder)
