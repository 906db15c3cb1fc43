"""The daemon as a client or a hook starts it. It is here because it runs forwarded commands.

It writes one line to stdout: an empty one once it listens, or else why it cannot.
"""

import gc
import json
import os
from contextlib import suppress

from agentteam.core.errors import ProductError
from agentteam.core.home.paths import state_folder
from agentteam.runtimes.environment import log_environment


def _tell(line: str) -> None:
    with suppress(BrokenPipeError):  # the client has gone
        os.write(1, f"{line}\n".encode())
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _detach() -> None:
    """Let go of the starter's folder and files, such as a pipe whose end a runtime waits for."""
    os.environ.update(log_environment())
    os.chdir("/")
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > 2:
            with suppress(OSError):
                os.close(descriptor)


if __name__ == "__main__":
    _detach()
    gc.disable()  # a client waits for the imports; the service turns it on again
    from agentteam.daemon.process import serve

    from .hosting import run_forwarded

    try:
        serve(state_folder(), run_forwarded, exits_when_idle=True, ready=lambda address: _tell(""))
    except ProductError as error:
        _tell(json.dumps([error.http_status, str(error)]))
    except OSError as error:
        _tell(json.dumps([ProductError.http_status, f"the daemon cannot start: {error}"]))
