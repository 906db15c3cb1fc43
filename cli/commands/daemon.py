"""Start, stop or inspect the daemon. Other commands start it by themselves.

`run` keeps it in the foreground, for a service manager. `status` exits with 1 if none is running.
"""

import json
import os
from typing import Annotated, Literal

from typer import Argument, Context

from agentteam.cli import options
from agentteam.cli.console import console_of
from agentteam.core.home import layout
from agentteam.core.home.paths import state_folder
from agentteam.daemon.client import lifecycle
from agentteam.daemon.client.address import Address, find

EXAMPLE = "agentteam token daemon status --json"


def command(
    ctx: Context,
    action: Annotated[
        Literal["start", "stop", "status", "run"],
        Argument(metavar="ACTION", help="start, stop, status or run"),
    ],
    as_json: options.Json = False,
) -> int:
    console, folder = console_of(ctx), state_folder()

    def describe(address: Address | None) -> None:
        token = os.path.join(folder, layout.DAEMON_TOKEN)
        if as_json:
            about = address and {"pid": address.pid, "url": address.url, "tokenFile": token}
            console.print(json.dumps({"running": address is not None, **(about or {})}))
        elif address:
            console.print(f"running as process {address.pid} at {address.url}\ntoken in {token}")
        else:
            console.print("not running")

    if action == "start":
        describe(lifecycle.running_daemon(folder))
        return 0
    address = find(folder)
    if action == "status":
        describe(address)
        return 0 if address else 1
    if address:
        lifecycle.stop(folder, address)
        console.note(f"agentteam: stopped process {address.pid}")
    if action == "run":
        from agentteam.cli.hosting import run_forwarded
        from agentteam.daemon.process import serve

        serve(folder, run_forwarded, exits_when_idle=False, ready=describe)
    return 0
