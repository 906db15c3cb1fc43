"""What a runtime calls as a turn starts or ends: `python -m <this module> ROLE STATE_FOLDER`.

It prints nothing, since a runtime would put that into the model's context.
"""

import json
import os
import sys
from contextlib import suppress

from agentteam.core.home import spool
from agentteam.runtimes.launch.hook_command import NOTIFY
from agentteam.runtimes.launch.identity import RunningLaunch


def _on_hook(runtime: str, state_folder: str) -> None:
    launch = RunningLaunch.of_calling_runtime(state_folder, runtime)
    payload = json.loads(sys.stdin.buffer.read().decode(errors="replace"))
    if launch is None:
        return
    turn = payload.get("prompt_id" if runtime == "claude" else "turn_id")
    if runtime == "kimi" and turn is not None:
        turn = f"{payload['agent_id']}/{turn}"
    launch.record(launch.started(), launch.tie(payload["session_id"], turn))


def _on_notify(state_folder: str, launch_id: str, *chained: str) -> None:
    """`chained` is the user's own notify program, if any, and then Codex's message."""
    with suppress(ValueError, KeyError):
        message = json.loads(chained[-1])
        turn = {"session": message["thread-id"], "turn": message["turn-id"]}
        spool.append(state_folder, {"type": "tie", "launch": launch_id, **turn})
    if len(chained) > 1:
        from agentteam.runtimes.launch.side_process import become

        become(list(chained), dict(os.environ))


def main(role: str, state_folder: str, *rest: str) -> None:
    if role == NOTIFY:
        _on_notify(state_folder, *rest)
    elif role == "opencode":
        from agentteam.runtimes.opencode.listener import listen

        listen(RunningLaunch.of_calling_runtime(state_folder, role))
    else:
        _on_hook(role, state_folder)


if __name__ == "__main__":
    with suppress(Exception):  # P7: no failure of ours may reach the runtime
        main(*sys.argv[1:])
