"""The dashboard: its files, the link that lets a browser in, and what a page may then ask for."""

import secrets

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from agentteam.daemon.client.calls import CALLER_HEADER
from agentteam.daemon.http.requests import answer, require_token
from agentteam.daemon.operations.operation import caller_of
from agentteam.daemon.service import Service

from .access import Access
from .files import HEADERS, file_routes
from .heartbeat import next_heartbeat
from .operations import PAGE_OPERATIONS


def page_routes(service: Service, token: str) -> list[BaseRoute]:
    """Return the routes of the page. `token` is the daemon's, which alone can ask for a link."""
    access = Access()
    daemon = secrets.token_hex(8)  # lets a browser tell a new daemon from the one that it knew

    async def link(request: Request) -> Response:
        require_token(request, token)
        ticket = access.issue_ticket(caller_of(request.headers.get(CALLER_HEADER)))
        # A fragment is never sent, so a preview or a prefetch of the link cannot spend it.
        return JSONResponse({"link": f"{request.base_url}#token={ticket}"})

    async def enter(request: Request) -> Response:
        if (key := access.redeem(_bearer(request))) is None:
            raise HTTPException(401, "this link has been used, or has expired")
        return JSONResponse({"key": key, "daemon": daemon}, headers=HEADERS)

    async def ask(request: Request) -> Response:
        if (caller := access.caller(_bearer(request))) is None:
            raise HTTPException(401, "this page has not been let in")
        if request.path_params["operation"] == "heartbeat":
            return JSONResponse(await next_heartbeat(request, service, caller), headers=HEADERS)
        response = await answer(request, PAGE_OPERATIONS, service, caller)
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
