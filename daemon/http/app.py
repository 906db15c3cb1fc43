"""The HTTP API: on loopback only, behind the token, and closed to other origins."""

import json
import time

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from agentteam.core.errors import ProductError
from agentteam.daemon.client.address import CALLER_HEADER, HOST, NOTICES_HEADER
from agentteam.daemon.operations import caller_of
from agentteam.daemon.own_log import log_failure
from agentteam.daemon.page.routes import page_routes
from agentteam.daemon.service import Service

from . import metrics
from .requests import answer, has_token


class Guard:
    """A foreign Host is DNS rebinding; a foreign Origin is another site's page."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = (f"{HOST}:{port}", f"localhost:{port}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host in self._hosts and headers.get("origin") in (None, f"http://{host}"):
            scope["app"].state.last_request = time.monotonic()
            await self._app(scope, receive, send)
        else:
            await _failure(403, "foreign Host or Origin")(scope, receive, send)


def make_app(service: Service, port: int, token: str) -> Starlette:
    async def operation(request: Request) -> Response:
        if not has_token(request, token):
            raise HTTPException(401, "the token is missing or wrong")
        header = request.headers.get(CALLER_HEADER)
        try:
            response = await answer(request, service, caller_of(header))
        except ProductError as error:
            response = _failure(error.http_status, str(error))
        if header and request.path_params["operation"] != "progress":
            response.headers[NOTICES_HEADER] = json.dumps(service.take_notices())
        return response

    app = Starlette(
        routes=[
            *metrics.routes(service),
            *page_routes(service, token),
            Route("/v1/{operation}", operation, methods=["POST"]),
        ],
        middleware=[Middleware(Guard, port=port)],
        exception_handlers={HTTPException: _explain, ProductError: _explain, Exception: _explain},
    )
    app.state.last_request = time.monotonic()
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _failure(error.status_code, error.detail)
    if isinstance(error, ProductError):
        return _failure(error.http_status, str(error))
    log_failure("a request", error)
    return _failure(500, f"an internal error ({type(error).__name__}); see daemon.log")


def _failure(status: int, message: str) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)
