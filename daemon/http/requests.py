"""What the HTTP routes share: the token check, a bounded body, and performing an operation."""

import hmac
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from agentteam.core import limits
from agentteam.daemon.operations import OPERATIONS, Caller
from agentteam.daemon.operations.operation import Operation, Route
from agentteam.daemon.service import Service

Operations = dict[str, Operation[Any, Any]]


def operations_on(route: Route) -> Operations:
    """Return the operations that a route offers, by name."""
    return {name: entry for name, entry in OPERATIONS.items() if route in entry.routes}


def require_token(request: Request, *tokens: str, name: str = "the token") -> None:
    """Refuse a request that bears none of these tokens."""
    given = request.headers.get("authorization", "").encode()
    if not any(hmac.compare_digest(given, f"Bearer {token}".encode()) for token in tokens):
        raise HTTPException(401, f"{name} is missing or wrong")


async def read_body(request: Request, most: int = limits.REQUEST_BODY_BYTES) -> bytes:
    refusal = HTTPException(413, f"a request holds at most {most >> 20} MiB")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise refusal
    return bytes(body)


async def answer(
    request: Request, operations: Operations, service: Service, caller: Caller
) -> Response:
    """Perform the operation that the path names, for a caller who has been let in."""
    if (operation := operations.get(request.path_params["operation"])) is None:
        raise HTTPException(404, "no such operation")
    body = await read_body(request, operation.most_bytes)
    result = await run_in_threadpool(
        lambda: msgspec.json.encode(operation.perform(service, body, caller))
    )
    return Response(result, media_type="application/json")
