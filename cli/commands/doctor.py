"""Show which logs were found, what was skipped and why, and the state of the collector."""

import argparse
import json

from agentteam.cli.output import ask, print_json
from agentteam.core.text import counted, printable

EXAMPLE = "agentteam token doctor"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    result = ask("doctor", {}, args)
    if args.json:
        print_json(result)
        return 0
    found = json.loads(result)
    sources = []
    for source in found["sources"]:
        logs = counted(source["logs"], "log") if source["logs"] else "no data"
        sources.append(f"{source['runtime']:<9}{logs:<12}{source['folder']}")
        if source["untestedVersions"]:
            sources.append(f"{'':<9}untested versions: {', '.join(source['untestedVersions'])}")
    sections = {
        f"agentteam-token {found['version']}": [
            f"state     {found['home']}",
            f"settings  {found['settings'] or 'the defaults'}",
            f"TSDB      {found['backend']}, as host {found['host']}",
            f"outbox    {counted(found['undeliveredPoints'], 'point')} to send"
            + f", {found['unconfirmedPoints']:,} to read back" * bool(found["unconfirmedPoints"]),
            f"metrics   token in {found['metricsTokenFile']}",
            f"detail    {found['collection']}",
        ],
        "Sources": sources,
        "Skipped": [f"{each['path']}: {each['reason']}" for each in found["skipped"]]
        or ["nothing"],
        "Schedules": found["schedules"],
        "Warnings": found["warnings"],
    }
    print(
        "\n\n".join(
            "\n  ".join([title, *map(printable, lines)])
            for title, lines in sections.items()
            if lines
        )
    )
    return 0
