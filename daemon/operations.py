"""What a client can ask for. `POST /v1/<name>` and `--no-daemon` both come here."""

from collections.abc import Callable
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from agentteam.core.errors import InputError, RefusedError
from agentteam.core.home.switch import Switch
from agentteam.core.model.events import decode_events
from agentteam.daemon.schedules import runner
from agentteam.reports.models import Analysis, UsageReport
from agentteam.reports.periods import span_of
from agentteam.reports.pricing.price_book import load_tables
from agentteam.reports.requests import AnalyzeRequest, UsageRequest

from .doctor import diagnose
from .service import Service

T = TypeVar("T")


class Caller(Struct):
    agent: bool = False
    environment: dict[str, str] | None = None  # where its runtimes keep their logs


class _Analyze(AnalyzeRequest, kw_only=True):
    switch: Literal["keep", "on", "stop"] = "keep"


class _Switch(Struct, forbid_unknown_fields=True):
    on: bool | None = None  # None only asks


class _Schedule(Struct, forbid_unknown_fields=True):
    name: str | None = None


class _Erase(Struct, forbid_unknown_fields=True):
    totals: bool = False


def caller_of(header: str | None) -> Caller:
    caller = decode_request(header.encode(), Caller) if header else Caller()
    if caller.environment is not None and "HOME" not in caller.environment:
        raise InputError("the caller's environment lacks HOME")
    return caller


def perform(service: Service, name: str, body: bytes, caller: Caller) -> bytes:
    return msgspec.json.encode(OPERATIONS[name](service, body, caller))


def decode_request(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body or b"{}", type=kind)
    except (ValueError, RecursionError) as error:
        raise InputError(str(error)) from None


def _usage(service: Service, body: bytes, caller: Caller) -> UsageReport:
    request = decode_request(body, UsageRequest)
    load_tables()
    return service.usage(request, caller.environment)


def _analyze(service: Service, body: bytes, caller: Caller) -> Analysis:
    request = decode_request(body, _Analyze)
    span_of(request.window, "window")  # a bad request changes nothing
    with service.lock:
        if caller.agent and request.switch == "stop":
            service.notify("an agent cannot change detailed collection, so it stays as it is")
        elif not caller.agent and request.switch == "on" and not service.switch.on:
            service.turn(on=True)
            service.notify("detailed collection is now on; `analyze --stop` turns it off")
        report = service.analyze(request, caller.environment)
        if request.switch == "stop" and not caller.agent:
            service.turn(on=False)
            service.notify("detailed collection is now off")
            report.collection = "off"
        return report


def _events(service: Service, body: bytes, caller: Caller) -> object:
    events = decode_events(body)
    repeated = service.use(lambda collector: collector.ingest(events).repeated)
    collection = "on" if service.switch.on else "off"
    return {"accepted": len(events) - repeated, "repeated": repeated, "collection": collection}


def _switch(service: Service, body: bytes, caller: Caller) -> object:
    if (on := decode_request(body, _Switch).on) is not None:
        _require_human(caller, "change detailed collection")
        service.turn(on=on)
    return {"collection": "on" if service.switch.on else "off"}


def _erase(service: Service, body: bytes, caller: Caller) -> object:
    totals = decode_request(body, _Erase).totals
    _require_human(caller, "erase data")
    with service.lock:
        Switch.seal(service.folder)
        service.catch_up(caller.environment)  # the spool is emptied too
        service.use(lambda collector: collector.erase(totals=totals))
    return {}


def _require_human(caller: Caller, action: str) -> None:
    if caller.agent:
        raise RefusedError(f"an agent cannot {action}; ask a person to")


OPERATIONS: dict[str, Callable[[Service, bytes, Caller], object]] = {
    "usage": _usage,
    "analyze": _analyze,
    "events": _events,
    "switch": _switch,
    "erase": _erase,
    "doctor": lambda service, body, who: diagnose(service, who.environment),
    "schedule": lambda service, body, who: runner.run_now(
        service, decode_request(body, _Schedule).name, who.environment
    ),
    "progress": lambda service, body, who: service.progress,
}
