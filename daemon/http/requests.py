"""What the HTTP routes share: the token check, a bounded body, and performing an operation."""

import hmac

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from agentteam.core import limits
from agentteam.daemon.operations import OPERATIONS, Caller, perform
from agentteam.daemon.service import Service


def has_token(request: Request, token: str) -> bool:
    given = request.headers.get("authorization", "")
    return hmac.compare_digest(given.encode(), f"Bearer {token}".encode())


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


async def answer(request: Request, service: Service, caller: Caller) -> Response:
    """Perform the operation that the path names, for a caller who has been let in."""
    if (name := request.path_params["operation"]) not in OPERATIONS:
        raise HTTPException(404, "no such operation")
    result = await run_in_threadpool(perform, service, name, await read_body(request), caller)
    return Response(result, media_type="application/json")
