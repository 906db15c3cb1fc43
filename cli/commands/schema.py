"""Print the JSON Schema of a portable report, a comparison or an event."""

import argparse
import sys

EXAMPLE = "agentteam token schema events > events.schema.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=("analysis", "comparison", "events"))


def run(args: argparse.Namespace) -> int:
    from agentteam.reports.portable.schemas import json_schema

    sys.stdout.buffer.write(json_schema(args.format))
    return 0
