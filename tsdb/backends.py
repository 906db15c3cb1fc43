"""Choosing the back end that the settings name."""

from ..evidence.backend_settings import BackendSettings
from ..evidence.errors import InputError
from .embedded import Embedded
from .port import Tsdb


def open_backend(settings: BackendSettings, folder: str) -> Tsdb:
    """Opens no connection, so it works during an outage."""
    if settings.backend == "embedded":
        return Embedded(folder)
    raise InputError(f"the back end `{settings.backend}` is not available")
