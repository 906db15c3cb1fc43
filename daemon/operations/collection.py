"""The operations that change what is collected and stored."""

import os
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from agentteam.core.errors import InputError
from agentteam.core.home.switch import Switch
from agentteam.runtimes.environment import log_environment

from .operation import Caller, Nothing

if TYPE_CHECKING:
    from agentteam.daemon.service import Service


class Ingested(Struct):
    """How many events of a batch were new, and how many had been sent before."""

    accepted: int
    repeated: int
    collection: Literal["on", "off"]


class SwitchRequest(Struct, forbid_unknown_fields=True):
    """Turns detailed collection on or off. With None, it only asks."""

    on: bool | None = None


class SwitchState(Struct):
    """Whether detail is being collected."""

    collection: Literal["on", "off"]


class EraseRequest(Struct, forbid_unknown_fields=True):
    """Erases all detail, and with `totals` this host's totals too."""

    totals: bool = False


class ForgetRequest(Struct, forbid_unknown_fields=True):
    """The absolute path of a folder that is no longer to be followed."""

    folder: str


class Forgotten(Struct):
    """The folders that were forgotten, and the sessions and tokens that were taken back."""

    folders: list[str]
    sessions: int
    input: int
    output: int


def ingest(service: "Service", body: bytes, caller: Caller) -> Ingested:
    from agentteam.core.model.events import decode_events

    events = decode_events(body)
    repeated = service.use(lambda collector: collector.ingest(events).repeated)
    return Ingested(len(events) - repeated, repeated, "on" if service.switch.on else "off")


def switch(service: "Service", request: SwitchRequest, caller: Caller) -> SwitchState:
    if request.on is not None:
        caller.require_person("change detailed collection")
        service.turn(on=request.on)
    return SwitchState("on" if service.switch.on else "off")


def forget(service: "Service", request: ForgetRequest, caller: Caller) -> Forgotten:
    if not os.path.isabs(request.folder):
        raise InputError("`folder` must be an absolute path")
    environment = caller.environment or log_environment()
    taken = service.use(lambda collector: collector.forget(request.folder, environment))
    return Forgotten(**taken._asdict())


def erase(service: "Service", request: EraseRequest, caller: Caller) -> Nothing:
    with service.lock:
        Switch.seal(service.folder)
        service.catch_up(caller.environment)  # the spool is emptied too
        service.use(lambda collector: collector.erase(totals=request.totals))
    return Nothing()
