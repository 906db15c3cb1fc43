"""What a runtime calls as a turn starts or ends: `python -m <this module> ROLE STATE_FOLDER`.

It prints nothing, since a runtime would put that into the model's context.
"""

import json
import os
import sys
from contextlib import suppress

from .. import spool
from .launch import Launch

MODULE = "agentteam.collector.launching.hook"
NOTIFY = "codex-notify"


def arguments(role: str, state_folder: str) -> list[str]:
    # -E and -P keep the project's PYTHONPATH and folder from supplying modules.
    return [sys.executable, "-EPm", MODULE, role, state_folder]


def shell_command(runtime: str, state_folder: str) -> str:
    """It stays silent and succeeds even after the product is uninstalled."""
    import shlex

    return f"{shlex.join(arguments(runtime, state_folder))} 2>/dev/null || true"


def _on_hook(runtime: str, state_folder: str) -> None:
    launch = Launch.of_calling_runtime(state_folder, runtime)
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
        from .side_process import become

        become(list(chained), dict(os.environ))


def main(role: str, state_folder: str, *rest: str) -> None:
    if role == NOTIFY:
        _on_notify(state_folder, *rest)
    elif role == "opencode":
        from .opencode_listener import listen

        listen(Launch.of_calling_runtime(state_folder, role))
    else:
        _on_hook(role, state_folder)


if __name__ == "__main__":
    with suppress(Exception):  # P7: no failure of ours may reach the runtime
        main(*sys.argv[1:])
