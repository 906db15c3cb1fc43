"""Tells an open page whether collection works, and when to ask for its reports again."""

import asyncio
import os
from contextlib import suppress

from starlette.requests import Request

from agentteam.config.settings import load_settings
from agentteam.core.clock import bucket_of
from agentteam.core.errors import ProductError
from agentteam.core.home.paths import config_file
from agentteam.daemon.operations import Caller
from agentteam.daemon.service import Service

_LOOK_SECONDS = 0.5  # looking more often is most of what an open page costs the daemon
_LOOKS = 20


async def next_heartbeat(request: Request, service: Service, caller: Caller) -> dict[str, object]:
    """Answer once the version differs from `seen`, or after ten seconds. It takes no lock."""
    seen = request.query_params.get("seen")
    is_stopping = request.app.state.is_stopping  # a stopping server waits for its open requests
    failure = request.app.state.collection_failure
    for _ in range(_LOOKS):
        if _version(service, failure()) != seen or is_stopping():
            break
        await asyncio.sleep(_LOOK_SECONDS)
        if any(service.progress):
            break
    sender = service.sender
    return {
        "version": _version(service, failure()),
        "progress": service.progress,
        "collection": "on" if service.switch.on else "off",
        "agent": caller.agent,
        "collectionProblem": _settings_problem(service.folder) or failure(),
        "deliveryProblem": " ".join(sender.troubles()) if sender else "",
    }


def _version(service: Service, failure: str) -> str:
    """Return a value that changes with the data, the settings, and each 15-minute bucket."""
    edited = 0
    with suppress(OSError):
        edited = os.stat(config_file(service.folder)).st_mtime_ns
    return f"{service.version}.{bucket_of(service.now())}.{edited}.{bool(failure):d}"


def _settings_problem(folder: str) -> str:
    """Return what is wrong in tsdb.yaml. Collection would notice only when a log next changes."""
    try:
        load_settings(config_file(folder), required=False)
    except ProductError as error:
        return str(error)
    return ""
