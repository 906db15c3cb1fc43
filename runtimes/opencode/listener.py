"""Turns what the OpenCode plugin sends down a pipe into ties. Text is measured, then dropped."""

import json
import sys
from contextlib import suppress
from typing import Any

from agentteam.core.errors import InputError
from agentteam.runtimes.launch.identity import RunningLaunch

from .spec import SPEC


def main(state_folder: str) -> None:
    """Record the calling OpenCode's launch, its messages from stdin, and its exit."""
    launch = RunningLaunch.of_calling_runtime(state_folder, SPEC.name)
    if launch is None:
        return
    launch.record(launch.started())
    sessions = _Sessions(launch)
    for line in sys.stdin.buffer:
        with suppress(ValueError, LookupError, TypeError):
            sessions.take(json.loads(line.decode(errors="replace")))
    launch.record_exit()


class _Sessions:
    """Pairs each assistant message with the request that came before it in its session."""

    def __init__(self, launch: RunningLaunch) -> None:
        self._launch = launch
        self._requests: dict[str, dict[str, Any]] = {}
        self._carried: dict[str, set[object]] = {}
        self._last_message: dict[str, str] = {}

    def take(self, message: dict[str, Any]) -> None:
        session = message["session"]
        if session not in self._carried:
            self._carried[session] = set()
            self._launch.record(self._launch.tie(session))
        if message["type"] == "call":
            self._requests.pop(session, None)
        elif message["type"] == "request":
            # A title's request, which has no tools, may pass while an agent's is under way.
            if message["tools"] or session not in self._requests:
                self._requests[session] = message
        elif self._last_message.get(session) != message["message"]:
            self._last_message[session] = message["message"]
            tie = self._launch.tie(session, message["message"])
            with suppress(OSError, InputError):  # without the key, the tie alone still counts
                tie["blocks"] = self._blocks(session, message["servers"])
            self._launch.record(tie)

    def _blocks(self, session: str, servers: list[str]) -> list[dict[str, object]] | None:
        # These load slowly, and the launch had to be found while OpenCode was sure to be running.
        from agentteam.core import estimator
        from agentteam.core.home.keys import Key

        from .request_blocks import blocks_of

        if not (request := self._requests.pop(session, None)):
            return None
        key = Key.load(self._launch.state_folder)
        blocks = blocks_of(request["system"], request["tools"], servers, key)
        before, self._carried[session] = self._carried[session], set(blocks)
        return [
            {
                "block": block.id,
                "class": block.kind,
                "size": block.size,
                "estimator": estimator.LABEL,
                "content": block.content or None,
                "fresh": block not in before,
            }
            for block in blocks
        ]
