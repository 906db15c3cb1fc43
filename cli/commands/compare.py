"""Show what one change did, by comparing two Runs, two sessions or two exported reports.

It gives no verdict. The flags from --case on go with --runs, and hold for both Runs. Only the
changed variable and the outcome must be declared; the others are taken from what `run` recorded.
"""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from agentteam.cli import options
from agentteam.cli.console import Console, console_of, encode_request
from agentteam.core import limits
from agentteam.core.clock import now
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.core.text import printable

from . import exporting

if TYPE_CHECKING:
    from agentteam.reports.comparison.model import Comparison
    from agentteam.reports.portable.model import Portable

EXAMPLE = """\
agentteam token compare --runs --changed-variable CLAUDE.md --outcome success
agentteam token compare --sessions 3f2a last
agentteam token compare before.json after.json --markdown"""


def command(
    ctx: Context,
    baseline: Annotated[
        str | None, Argument(metavar="BASELINE", help="an exported file, a Run or a session")
    ] = None,
    candidate: Annotated[
        str | None, Argument(metavar="CANDIDATE", help="another; either file may be - for stdin")
    ] = None,
    runs: Annotated[
        bool, Option("--runs", help="compare two Runs by ref, or this project's two latest")
    ] = False,
    sessions: Annotated[
        bool,
        Option("--sessions", help="compare two sessions: ids, prefixes of ids, last or current"),
    ] = False,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="with --runs, this Agent and not this project")
    ] = None,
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
    case: exporting.Case = None,
    changed_variable: exporting.ChangedVariable = None,
    workspace: exporting.Workspace = None,
    tools: exporting.Tools = None,
    cache_state: exporting.CacheState = None,
    outcome: exporting.Outcome = None,
) -> None:
    from agentteam.reports.render.markdown import as_markdown
    from agentteam.reports.render.views.comparison import comparison_document

    console = console_of(ctx)
    options.at_most_one(json=as_json, markdown=markdown)
    options.at_most_one(runs=runs, sessions=sessions)
    named = not (as_json or markdown) if names is None else names
    declared = exporting.declarations(ctx.params, has_run=True)
    sides = None if baseline is None or candidate is None else (baseline, candidate)
    if not runs and (declared or agent):
        raise InputError(
            "--agent and the declarations go with --runs. A file has the declarations that "
            "`analyze --export` was given."
        )
    if runs and (sides or baseline is None):
        request = {"refs": sides, "agent": agent, "declarations": declared, "names": named}
        comparison = _ask(console, "compare-runs", request)
    elif sides and sessions:
        comparison = _ask(console, "compare-sessions", {"sessions": sides, "names": named})
    elif sides:
        comparison = _compare_files(*sides, named=named)
    else:
        raise InputError(
            "Give a baseline and a candidate, or --runs alone for this project's two latest Runs."
        )
    if as_json:
        console.write(comparison.to_json())
    elif markdown:
        console.write(as_markdown(comparison_document(comparison, every_row=every_row)).encode())
    else:
        console.show(comparison_document(comparison, every_row=every_row))


def _ask(console: Console, operation: str, request: object) -> "Comparison":
    from agentteam.reports.comparison.model import comparison_adapter

    return comparison_adapter().validate_json(console.call(operation, encode_request(request)))


def _compare_files(baseline: str, candidate: str, *, named: bool) -> "Comparison":
    """Compare two exports, with no daemon. The state folder is only read, for names."""
    from agentteam.reports.comparison.compare import compare
    from agentteam.reports.portable.names import known_names

    if baseline == candidate == "-":
        raise InputError("Only one of the two reports can come from stdin.")
    known = known_names(state_folder(), now()) if named else {}
    return compare(_read(baseline), _read(candidate), known)


def _read(path: str) -> "Portable":
    from agentteam.reports.portable.importing import read_portable

    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            content = file.read(limits.ARTIFACT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{printable(path)}: {error.strerror}") from None
    return read_portable(content, "stdin" if path == "-" else path)
