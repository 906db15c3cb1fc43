"""Start, stop or inspect the daemon. Other commands start it by themselves.

`run` keeps it in the foreground, for a service manager. `status` exits with 1 if none is running.
"""

import argparse
import json
import sys

from agentteam.core.home.paths import state_folder
from agentteam.daemon.client import address as addresses
from agentteam.daemon.client import calls
from agentteam.daemon.client.address import Address

EXAMPLE = "agentteam token daemon status --json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("start", "stop", "status", "run"))
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    folder = state_folder()

    def describe(address: Address | None) -> None:
        token = addresses.token_file(folder)
        if args.json:
            about = address and {"pid": address.pid, "url": address.url, "tokenFile": token}
            print(json.dumps({"running": address is not None, **(about or {})}), flush=True)
        elif address:
            print(
                f"running as process {address.pid} at {address.url}\ntoken in {token}", flush=True
            )
        else:
            print("not running")

    if args.action == "start":
        describe(calls.running_daemon(folder))
        return 0
    address = addresses.find(folder)
    if args.action == "status":
        describe(address)
        return 0 if address else 1
    if address:
        calls.stop(address)
        print(f"agentteam: stopped process {address.pid}", file=sys.stderr)
    if args.action == "run":
        from agentteam.daemon.process import serve

        serve(folder, exits_when_idle=False, ready=describe)
    return 0
