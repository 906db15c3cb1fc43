"""The dashboard: its files, the link that lets a browser in, and what a page may then ask for."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from agentteam.core import limits
from agentteam.daemon.client.address import CALLER_HEADER
from agentteam.daemon.http.requests import answer, has_token, read_body
from agentteam.daemon.operations import caller_of
from agentteam.daemon.service import Service

from .access import Access
from .files import HEADERS, file_routes
from .status import status_after

_SHARED_OPERATIONS = ("usage", "analyze", "switch")


def page_routes(service: Service, token: str) -> list[BaseRoute]:
    access = Access()

    async def link(request: Request) -> Response:
        if not has_token(request, token):
            raise HTTPException(401, "the token is missing or wrong")
        ticket = access.invite(caller_of(request.headers.get(CALLER_HEADER)))
        # A fragment is never sent, so a preview or a prefetch of the link cannot spend it.
        return JSONResponse({"link": f"{request.base_url}#token={ticket}"})

    async def enter(request: Request) -> Response:
        if (key := access.admit(_bearer(request))) is None:
            raise HTTPException(401, "this link has been used, or has expired")
        return JSONResponse({"key": key}, headers=HEADERS)

    async def ask(request: Request) -> Response:
        if (caller := access.caller(_bearer(request))) is None:
            raise HTTPException(401, "this page has not been let in")
        name = request.path_params["operation"]
        if name in _SHARED_OPERATIONS:
            response = await answer(request, service, caller)
        elif name == "status":
            response = JSONResponse(await status_after(request, service, caller))
        elif name in ("export", "compare"):
            from . import portable

            body = await read_body(request, 4 * limits.ARTIFACT_BYTES)
            result = await run_in_threadpool(portable.OPERATIONS[name], service, body, caller)
            response = Response(result, media_type="application/json")
        else:
            raise HTTPException(404, "no such operation")
        response.headers.update(HEADERS)
        return response

    return [
        Route("/v1/ui", link, methods=["POST"]),
        Route("/page/enter", enter, methods=["POST"]),
        Route("/page/{operation}", ask, methods=["POST"]),
        *file_routes(),
    ]


def _bearer(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")
