"""The `notify` program that `run` gives Codex. It ties a finished turn, then runs the user's."""

import json
import os
from contextlib import suppress

from agentteam.core.home import spool
from agentteam.runtimes.launch.waking import wake_collector


def main(state_folder: str, launch_id: str, *chained: str) -> None:
    """`chained` is the user's own notify program, if there is one, and then Codex's message."""
    with suppress(Exception):  # the user's program must run whatever happens here
        message = json.loads(chained[-1])
        turn = {"session": message["thread-id"], "turn": message["turn-id"]}
        if spool.append(state_folder, {"type": "tie", "launch": launch_id, **turn}):
            wake_collector(state_folder)
    if len(chained) > 1:
        from agentteam.runtimes.launch.side_process import become

        become(list(chained), dict(os.environ))
