"""Compare two portable reports. It needs no daemon and no state, and gives no verdict."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from agentteam.cli import options
from agentteam.cli.console import console_of
from agentteam.core import limits
from agentteam.core.clock import now
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.core.text import printable

if TYPE_CHECKING:
    from agentteam.reports.portable.model import Portable

EXAMPLE = "agentteam token compare before.json after.json --markdown"


def command(
    ctx: Context,
    baseline: Annotated[str, Argument(metavar="BASELINE", help="a file from `analyze --export`")],
    candidate: Annotated[
        str, Argument(metavar="CANDIDATE", help="another; either may be - for stdin")
    ],
    as_json: options.Json = False,
    markdown: Annotated[bool, Option("--markdown", help="print it for a pull request")] = False,
    every_row: Annotated[
        bool, Option("--all", help="list every ledger row, not just the first")
    ] = False,
    names: Annotated[
        bool | None,
        Option(
            "--names/--no-names",
            help="show hashed ids by name, where this machine knows it. The table does; JSON and "
            "Markdown, which are meant to be posted, do not",
        ),
    ] = None,
) -> None:
    from agentteam.reports.comparison.compare import compare
    from agentteam.reports.portable.names import known_names
    from agentteam.reports.render.markdown import as_markdown
    from agentteam.reports.render.views.comparison import comparison_document

    console = console_of(ctx)
    options.at_most_one(json=as_json, markdown=markdown)
    if baseline == candidate == "-":
        raise InputError("Only one of the two reports can come from stdin.")
    named = not (as_json or markdown) if names is None else names
    known = known_names(state_folder(), now()) if named else {}
    comparison = compare(_read(baseline), _read(candidate), known)
    if as_json:
        console.write(comparison.to_json())
    elif markdown:
        console.write(as_markdown(comparison_document(comparison, every_row=every_row)).encode())
    else:
        console.show(comparison_document(comparison, every_row=every_row))


def _read(path: str) -> "Portable":
    from agentteam.reports.portable.importing import read_portable

    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            content = file.read(limits.ARTIFACT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{printable(path)}: {error.strerror}") from None
    return read_portable(content, "stdin" if path == "-" else path)
