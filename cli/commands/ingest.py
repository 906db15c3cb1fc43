"""Take events from an orchestrator, one JSON object a line, as POST /v1/events does.

One bad line refuses the whole file, so it can be corrected and sent again.
"""

import argparse
import json
import sys

from agentteam.cli.output import ask, print_json
from agentteam.core.errors import InputError
from agentteam.core.limits import REQUEST_BODY_BYTES

EXAMPLE = "agentteam token ingest events.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the events; - is standard input")
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")


def run(args: argparse.Namespace) -> int:
    name = "standard input" if args.file == "-" else args.file
    try:
        with sys.stdin.buffer if args.file == "-" else open(args.file, "rb") as file:
            body = file.read(REQUEST_BODY_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    if len(body) > REQUEST_BODY_BYTES:
        raise InputError(f"{name}: larger than {REQUEST_BODY_BYTES >> 20} MiB; send it in parts")
    result = ask("events", body, args)
    counts = json.loads(result)
    if args.json:
        print_json(result)
    else:
        print(f"{counts['accepted']:,} accepted, {counts['repeated']:,} repeated", file=sys.stderr)
    if counts["collection"] == "off":
        note = "detailed collection is off, so only totals are kept; `analyze` turns it on"
        print(f"agentteam: {note}", file=sys.stderr)
    return 0
