"""Turns the entry ids that our pi extension sends down a pipe into ties."""

import json
import sys
from contextlib import suppress

from agentteam.runtimes.launch.identity import RunningLaunch

from .spec import SPEC


def main(state_folder: str) -> None:
    """Record the calling pi's launch, and its entries from stdin until it exits."""
    if (launch := RunningLaunch.of_calling_runtime(state_folder, SPEC.name)) is None:
        return
    launch.record(launch.started())
    for line in sys.stdin.buffer:
        with suppress(ValueError, LookupError, TypeError):
            sent = json.loads(line)
            launch.record(*(launch.tie(sent["session"], id) for id in sent["entries"] or [None]))
    launch.record_exit()
