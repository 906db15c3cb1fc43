"""Show totals and cost, by period, Agent, runtime, model or origin."""

import argparse
import os
import sys
from contextlib import suppress

from agentteam.cli.output import ask, print_json
from agentteam.core.errors import InputError

EXAMPLE = """\
agentteam token usage --by day,agent --since 7d
agentteam token usage --all --by month,model --csv"""
_GROUPINGS = ("hour", "day", "week", "month", "agent", "runtime", "model", "origin", "host")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--by", default="day", metavar="KEYS", help=f"any of {', '.join(_GROUPINGS)} (default: day)"
    )
    add("--since", metavar="D", help="a date, a time, or a span such as 7d (default: 30 days)")
    add("--until", metavar="D", help="likewise; a date is included")
    add("--all", action="store_true", help="all history")
    add("--timezone", metavar="TZ", help="such as Asia/Kathmandu (default: this machine's)")
    add("--agent", metavar="NAME", help="only this Agent")
    add("--runtime", metavar="NAME", help="only this runtime")
    add("--model", metavar="NAME", help="only this model")
    add("--host", metavar="LABEL", help="another host on a shared server, or `all`")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--csv", action="store_true", help="print CSV")


def run(args: argparse.Namespace) -> int:
    by = [key for part in args.by.split(",") if (key := part.strip().lower())]
    if unknown := [key for key in by if key not in _GROUPINGS]:
        raise InputError(f"--by: {unknown[0]!r} is not one of {', '.join(_GROUPINGS)}")
    passed = ("since", "until", "all", "agent", "runtime", "model", "host")
    request = {name: getattr(args, name) for name in passed}
    result = ask("usage", {**request, "by": by, "timezone": args.timezone or _local_zone()}, args)
    if args.json:
        print_json(result)
        return 0
    import msgspec

    from agentteam.reports.models import UsageReport

    report = msgspec.json.decode(result, type=UsageReport)
    if args.csv:
        from agentteam.reports.render.usage_csv import usage_csv

        sys.stdout.buffer.write(usage_csv(report).encode())
        for line in dict.fromkeys(f"{flag.state}: {flag.reason}" for flag in report.data_quality):
            print(line, file=sys.stderr)
    else:
        from agentteam.reports.render.usage_table import print_usage

        print_usage(report)
    return 0


def _local_zone() -> str:
    from datetime import datetime
    from zoneinfo import ZoneInfo

    import tzlocal

    with suppress(LookupError, ValueError):
        name = tzlocal.get_localzone_name() or "UTC"
        # tzlocal passes over a TZ that holds a rule, such as `CET-1CEST`, without a word.
        offset = datetime.now(ZoneInfo(name)).utcoffset()
        if (
            os.environ.get("TZ") in (None, name)
            or offset == datetime.now().astimezone().utcoffset()
        ):
            return name
    raise InputError("this machine's time zone has no name; give one with --timezone")
