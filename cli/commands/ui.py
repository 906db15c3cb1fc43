"""Open the dashboard in a browser, and print its link. The link works once.

With --no-daemon this command serves the page itself, until you press Ctrl-C.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from typing import Annotated

from typer import Context, Option

from agentteam.cli.console import console_of
from agentteam.core.home.paths import state_folder
from agentteam.daemon.client import address as addresses
from agentteam.daemon.client.calls import call

EXAMPLE = "agentteam token ui --no-browser"


def command(
    ctx: Context,
    no_browser: Annotated[bool, Option("--no-browser", help="only print the link")] = False,
) -> None:
    desktop = None if no_browser else os.environ
    if console_of(ctx).no_daemon and not addresses.find(state_folder()):
        serve_here(desktop)
    else:
        _open_link(desktop)


def serve_here(desktop: Mapping[str, str] | None) -> None:
    """Serve the page until interrupted. `desktop` is the environment for a browser, if any."""
    from agentteam.cli.hosting import run_forwarded
    from agentteam.daemon.process import serve

    def ready(address: addresses.Address) -> None:
        print("Serving the dashboard until you press Ctrl-C.", file=sys.stderr)
        threading.Thread(target=_open_link, args=(desktop,), daemon=True).start()

    # A closed terminal ends it as Ctrl-C does, so that callers can clean up.
    signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    serve(state_folder(), run_forwarded, exits_when_idle=False, ready=ready)


def _open_link(desktop: Mapping[str, str] | None) -> None:
    link = json.loads(call("ui", b""))["link"]
    print(link, flush=True)
    if desktop is None:
        return
    # In a process of its own, since a browser may block, or write to our stdout. With no TERM it
    # is never a text browser, which could not show the page.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "webbrowser", "-t", link],
        env={name: value for name, value in desktop.items() if name != "TERM"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    print("If no browser opens, open this link yourself. It works once.", file=sys.stderr)
