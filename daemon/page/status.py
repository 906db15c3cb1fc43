"""Telling an open page when to ask for its reports again."""

import asyncio

from starlette.requests import Request

from agentteam.core.clock import bucket_of
from agentteam.daemon.operations import Caller
from agentteam.daemon.service import Service
from agentteam.reports.analysis.headline import LARGE_CALL, MANY_CALLS

_LOOK_SECONDS = 0.2
_LOOKS = 50


async def status_after(request: Request, service: Service, caller: Caller) -> dict[str, object]:
    """Answers once the version is no longer the one `seen`, or after a while. It takes no lock."""
    seen = request.query_params.get("seen")
    # A server that is stopping waits for its open requests.
    is_stopping = request.app.state.is_stopping
    for _ in range(_LOOKS):
        if _version(service) != seen or is_stopping():
            break
        await asyncio.sleep(_LOOK_SECONDS)
        if any(service.progress):
            break
    return {
        "version": _version(service),
        "progress": service.progress,
        "collection": "on" if service.switch.on else "off",
        "agent": caller.agent,
        "manyCalls": MANY_CALLS,
        "largeCall": LARGE_CALL,
    }


def _version(service: Service) -> str:
    """A window that ends now moves on with each bucket, though no log has changed."""
    return f"{service.version}.{bucket_of(service.now())}"
