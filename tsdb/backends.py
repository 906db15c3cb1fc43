"""Choosing the back end that the settings name."""

from ..evidence.backend_settings import BackendSettings
from .embedded import Embedded
from .port import Tsdb


def open_backend(settings: BackendSettings, folder: str) -> Tsdb:
    """Opens no connection, so it works during an outage."""
    if settings.backend == "victoriametrics":
        from .victoriametrics import VictoriaMetrics

        return VictoriaMetrics(settings, folder)
    if settings.backend == "influxdb":
        from .influxdb import InfluxDb

        return InfluxDb(settings, folder)
    return Embedded(folder)
