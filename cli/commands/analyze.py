"""Show where the input went: many calls or large ones, and which context blocks rode along.

Run by a person, it turns detailed collection on. Detail is kept for seven days.
"""

import argparse

from agentteam.cli.output import ask, print_json

from . import exporting

EXAMPLE = """\
agentteam token analyze --window 7d
agentteam token analyze --run last --export before.json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--window", default="24h", metavar="SPAN", help="such as 90m, 24h or 7d (default: 24h)")
    add("--agent", metavar="NAME", help="only this Agent")
    add("--run", metavar="REF", help="only this Run; `last` is the latest launch")
    add("--stop", action="store_true", help="turn detailed collection off after the report")
    add("--json", action="store_true", help="print JSON")
    exporting.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    request = {
        "window": args.window,
        "agent": args.agent,
        "run": args.run,
        "declarations": exporting.declarations(args),
        "switch": "stop" if args.stop else "on",
    }
    result = ask("analyze", request, args)
    if args.export:
        exporting.write_export(result, args.export)
    if args.json:
        print_json(result)
        return 0
    import msgspec

    from agentteam.reports.models import Analysis
    from agentteam.reports.render.analysis_table import print_analysis

    print_analysis(msgspec.json.decode(result, type=Analysis))
    return 0
