"""The daemon as a client starts it. One line on stdout says that it listens, or why it cannot."""

import gc
import json
import os

from agentteam.core.errors import ProductError
from agentteam.core.home.paths import state_folder


def _tell(line: str) -> None:
    print(line, flush=True)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


if __name__ == "__main__":
    gc.disable()  # a client waits for the imports; the service turns it on again
    from .process import serve

    try:
        serve(state_folder(), exits_when_idle=True, ready=lambda address: _tell(""))
    except ProductError as error:
        _tell(json.dumps([error.http_status, str(error)]))
    except OSError as error:
        _tell(json.dumps([ProductError.http_status, f"the daemon cannot start: {error}"]))
