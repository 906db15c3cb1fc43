"""The operations that change what is collected and stored."""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from agentteam.core.home.switch import Switch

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


def erase(service: "Service", request: EraseRequest, caller: Caller) -> Nothing:
    with service.lock:
        Switch.seal(service.folder)
        service.catch_up(caller.environment)  # the spool is emptied too
        service.use(lambda collector: collector.erase(totals=request.totals))
    return Nothing()
