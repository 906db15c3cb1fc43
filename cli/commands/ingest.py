"""Take events from an orchestrator, one JSON object a line, as POST /v1/events does.

One bad line refuses the whole file, so it can be corrected and sent again.
"""

import json
import sys
from collections.abc import Callable

from agentteam.cli.console import Console, console_of
from agentteam.cli.terminal import this_terminal
from agentteam.core.errors import InputError
from agentteam.core.limits import REQUEST_BODY_BYTES

EXAMPLE = "agentteam token ingest events.jsonl"


def main(arguments: list[str]) -> int | None:
    """Send the events without loading typer, since an orchestrator may do so after every call."""
    match [word for word in arguments if word != "--json"]:
        case [path] if path == "-" or not path.startswith("-"):
            _ingest(Console(this_terminal()), path, "--json" in arguments)
            return 0
    return None


def make_command() -> Callable[..., None]:
    from typing import Annotated

    from typer import Argument, Context, Option

    def command(
        ctx: Context,
        path: Annotated[str, Argument(metavar="FILE", help="the events; - is standard input")],
        as_json: Annotated[bool, Option("--json", help="print the counts as JSON")] = False,
    ) -> None:
        _ingest(console_of(ctx), path, as_json)

    return command


def _ingest(console: Console, path: str, as_json: bool) -> None:
    name = "standard input" if path == "-" else path
    try:
        with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
            body = file.read(REQUEST_BODY_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    if len(body) > REQUEST_BODY_BYTES:
        raise InputError(f"{name}: larger than {REQUEST_BODY_BYTES >> 20} MiB; send it in parts")
    result = console.call("events", body)
    counts = json.loads(result)
    if as_json:
        console.print_json(result)
    else:
        console.note(f"{counts['accepted']:,} accepted, {counts['repeated']:,} repeated")
    if counts["collection"] == "off":
        note = "detailed collection is off, so only totals are kept; `analyze` turns it on"
        console.note(f"agentteam: {note}")
