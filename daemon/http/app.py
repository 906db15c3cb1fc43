"""The HTTP API: on loopback only, behind the token, and closed to other origins."""

import json
import time

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from agentteam.core.errors import ProductError
from agentteam.daemon.client.address import HOST
from agentteam.daemon.client.calls import CALLER_HEADER, NOTICES_HEADER
from agentteam.daemon.operations.operation import CommandRunner, caller_of
from agentteam.daemon.own_log import log_failure
from agentteam.daemon.page.routes import page_routes
from agentteam.daemon.service import Service

from . import metrics
from .requests import answer, operations_on, read_body, require_token


class Guard:
    """Refuses a foreign Host (DNS rebinding) and a foreign Origin (another site's page)."""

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


def make_app(service: Service, run_command: CommandRunner, port: int, token: str) -> Starlette:
    """Return the application that serves the API, the metrics and the page."""
    operations = operations_on("api")

    async def operation(request: Request) -> Response:
        require_token(request, token)
        header = request.headers.get(CALLER_HEADER)
        try:
            response = await answer(request, operations, service, caller_of(header))
        except ProductError as error:
            response = _failure(error.http_status, str(error))
        if header:
            response.headers[NOTICES_HEADER] = json.dumps(service.take_notices())
        return response

    async def command(request: Request) -> Response:
        require_token(request, token)
        caller, body = caller_of(request.headers.get(CALLER_HEADER)), await read_body(request)
        return Response(await run_in_threadpool(run_command, service, body, caller))

    app = Starlette(
        routes=[
            *metrics.routes(service),
            *page_routes(service, token),
            Route("/v1/command", command, methods=["POST"]),
            Route("/v1/{operation}", operation, methods=["POST"]),
        ],
        middleware=[Middleware(Guard, port=port)],
        exception_handlers={
            HTTPException: _error_response,
            ProductError: _error_response,
            Exception: _error_response,
        },
    )
    app.state.last_request = time.monotonic()
    return app


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _failure(error.status_code, error.detail)
    if isinstance(error, ProductError):
        return _failure(error.http_status, str(error))
    log_failure("a request", error)
    return _failure(500, f"an internal error ({type(error).__name__}); see daemon.log")


def _failure(status: int, message: str) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)
