"""Compare two portable reports. It needs no daemon and no state, and gives no verdict."""

import argparse
import os
import sys

import msgspec

from agentteam.core import limits
from agentteam.core.clock import now
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.core.text import printable
from agentteam.reports.comparison.compare import compare
from agentteam.reports.portable.importing import read_portable
from agentteam.reports.portable.model import Portable
from agentteam.reports.portable.names import known_names
from agentteam.reports.render.comparison_view import ROWS, comparison_parts
from agentteam.reports.render.document import as_markdown, as_text

EXAMPLE = "agentteam token compare before.json after.json --markdown"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="BASELINE", help="a file from `analyze --export`")
    parser.add_argument("candidate", metavar="CANDIDATE", help="another; either may be - for stdin")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the comparison as JSON")
    output.add_argument("--markdown", action="store_true", help="print it for a pull request")
    parser.add_argument(
        "--all", action="store_true", help=f"list every ledger row, not just the first {ROWS}"
    )
    parser.add_argument(
        "--names",
        action=argparse.BooleanOptionalAction,
        help="show hashed ids by name, where this machine knows it. The table does; JSON and "
        "Markdown, which are meant to be posted, do not",
    )


def run(args: argparse.Namespace) -> int:
    if args.baseline == args.candidate == "-":
        raise InputError("Only one of the two reports can come from stdin.")
    baseline, candidate = _read(args.baseline), _read(args.candidate)
    named = not (args.json or args.markdown) if args.names is None else args.names
    comparison = compare(baseline, candidate, known_names(state_folder(), now()) if named else {})
    parts = comparison_parts(comparison, every_row=args.all)
    if args.json:
        output = msgspec.json.format(msgspec.json.encode(comparison)) + b"\n"
    elif args.markdown:
        output = as_markdown(parts).encode()
    else:
        bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        output = as_text(parts, bold=bold).encode(sys.stdout.encoding, "backslashreplace")
    sys.stdout.buffer.write(output)
    return 0


def _read(path: str) -> Portable:
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            content = file.read(limits.ARTIFACT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{printable(path)}: {error.strerror}") from None
    return read_portable(content, "stdin" if path == "-" else path)
