"""What a runtime calls as a turn starts or ends: `python -m <this module> ROLE STATE_FOLDER`.

It prints nothing, since a runtime would put the output into the model's context.
"""

import json
import os
import sys
from contextlib import suppress

from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.registry import RUNTIMES
from agentteam.runtimes.spec import RuntimeSpec


def main(role: str, state_folder: str, *arguments: str) -> None:
    """Serve a role that a spec names, or else a JSON hook of the runtime called `role`."""
    for spec in RUNTIMES.values():
        if role in spec.hook_roles:
            spec.load(spec.hook_roles[role]).main(state_folder, *arguments)
            return
    _record_turn(RUNTIMES[role], state_folder)


def _record_turn(spec: RuntimeSpec, state_folder: str) -> None:
    launch = RunningLaunch.of_calling_runtime(state_folder, spec.name)
    payload = json.loads(sys.stdin.buffer.read().decode(errors="replace"))
    if launch is None:
        return
    tie = launch.tie(payload[spec.hook_session_field], spec.turn_in_hook(payload))
    if launch.record(launch.started(), tie):
        launch.record_exit_later()


if __name__ == "__main__":
    with suppress(Exception):  # P7: no failure of ours may reach the runtime
        main(*sys.argv[1:])
    os._exit(0)  # the runtime waits, and Python's own shutdown would take a tenth of the time
