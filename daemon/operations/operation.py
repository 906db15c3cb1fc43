"""What an operation is, and who is asking for it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal, TypeVar, cast

import msgspec
from msgspec import Struct

from agentteam.core import limits
from agentteam.core.errors import InputError, RefusedError

if TYPE_CHECKING:
    from agentteam.daemon.service import Service

Request = TypeVar("Request")
Result = TypeVar("Result")
Route = Literal["api", "page"]  # `/v1/<name>`, which commands use too; and `/page/<name>`


class Caller(Struct):
    """The process that asked. The daemon's own folder and variables say nothing about it."""

    agent: bool = False
    environment: dict[str, str] | None = None  # where its runtimes keep their logs
    folder: str | None = None  # its working folder
    variables: dict[str, str] = {}  # those that name its own session, and PATH
    launch: str | None = None  # the id of the launch that it runs in, if it asks for `current`
    # When it asked, by the monotonic clock. A pass over the logs that began later is recent enough.
    asked_at: float | None = None

    def require_person(self, action: str) -> None:
        if self.agent:
            raise RefusedError(f"an agent cannot {action}; ask a person to")


# Runs a command line that a client forwarded. The cli package supplies it to the daemon.
CommandRunner = Callable[["Service", bytes, Caller], bytes]


class Nothing(Struct):
    """The request or result of an operation that has none."""


@dataclass(frozen=True)
class Operation(Generic[Request, Result]):
    """One thing that the service does. A request of type `bytes` is the body as it was sent."""

    name: str
    request: type[Request]
    result: type[Result]
    handler: "Callable[[Service, Request, Caller], Result]"
    routes: tuple[Route, ...] = ("api",)
    refused_to_agents: str | None = None  # completes "an agent cannot ..."
    most_bytes: int = limits.REQUEST_BODY_BYTES

    def perform(self, service: "Service", body: bytes, caller: Caller) -> Result:
        """Decode the request, check the caller's rights, and do the work."""
        try:
            request = (
                cast("Request", body)
                if self.request is bytes
                else msgspec.json.decode(body or b"{}", type=self.request)
            )
        except (ValueError, RecursionError) as error:
            raise InputError(str(error)) from None
        if self.refused_to_agents:
            caller.require_person(self.refused_to_agents)
        return self.handler(service, request, caller)


def decode_sent(text: str | bytes, kind: type[Request]) -> Request:
    """Decode what a client says of itself, whose paths and arguments need not be valid UTF-8."""
    try:
        return msgspec.convert(json.loads(text), kind)
    except (ValueError, RecursionError) as error:
        raise InputError(str(error)) from None


def caller_of(header: str | None) -> Caller:
    """Return the caller that a request's header describes. With no header, it is a person."""
    caller = decode_sent(header, Caller) if header else Caller()
    if caller.environment is not None and "HOME" not in caller.environment:
        raise InputError("the caller's environment lacks HOME")
    return caller
