"""The `BeforeModel` hook, which runs once a call's user message is the last one in the log."""

import json
import sys

from agentteam.runtimes.launch.identity import RunningLaunch

from .spec import SPEC
from .turns import turns_at_end


def main(state_folder: str) -> None:
    launch = RunningLaunch.of_calling_runtime(state_folder, SPEC.name)
    payload = json.loads(sys.stdin.buffer.read().decode(errors="replace"))
    if launch is None:
        return
    turns: list[str | None] = [None]  # the session alone, so that an untied call is flagged
    try:
        turns += turns_at_end(payload["transcript_path"])
    finally:
        ties = (launch.tie(payload["session_id"], turn) for turn in turns)
        if launch.record(launch.started(), *ties):
            launch.record_exit_later()
