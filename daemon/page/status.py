"""Tells an open page when to ask for its reports again, and which words to show them in."""

import asyncio

from starlette.requests import Request

from agentteam.core.clock import bucket_of
from agentteam.daemon.operations import Caller
from agentteam.daemon.service import Service
from agentteam.reports.analysis.headline import LARGE_CALL, MANY_CALLS
from agentteam.reports.render import labels
from agentteam.reports.render.views.quality import STANDING_LIMITS

_LOOK_SECONDS = 0.2
_LOOKS = 50


async def status_after(request: Request, service: Service, caller: Caller) -> dict[str, object]:
    """Answer, without taking a lock, once the version differs from `seen` or after ten seconds."""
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
        "standingLimits": sorted(STANDING_LIMITS),
        "labels": {
            "reasons": labels.REASONS,
            "blockClasses": labels.BLOCK_CLASSES,
            "deltas": labels.DELTAS,
            "rowChanges": labels.ROW_CHANGES,
        },
    }


def _version(service: Service) -> str:
    """Return a value that changes with the data, and with each bucket, as windows move on."""
    return f"{service.version}.{bucket_of(service.now())}"
