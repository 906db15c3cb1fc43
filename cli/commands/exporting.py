"""`analyze --export`, and the declarations that make a Run a controlled sample.

Every `analyze` imports this module, so it loads the rest only when it is needed.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from agentteam.cli.console import Console
from agentteam.core.errors import InputError, ProductError

if TYPE_CHECKING:
    from agentteam.reports.analysis.model import Analysis
    from agentteam.reports.comparison.fingerprints import Declarations

Export = Annotated[
    str | None,
    Option(metavar="FILE", help="also write a portable report, safe to share, to a new file"),
]
# Each is a list so that a flag that is given twice can be refused, and the last does not win.
_Texts = list[str] | None
Case = Annotated[
    _Texts, Option(metavar="TEXT", help="your name for the experiment (default: the task)")
]
ChangedVariable = Annotated[
    _Texts, Option(metavar="ID", help="the one file, block or prefix of ids that you changed")
]
Workspace = Annotated[
    _Texts, Option(metavar="TEXT", help="the revision before the change (default: as recorded)")
]
Tools = Annotated[
    _Texts, Option(metavar="TEXT", help="your name for the tools in force (default: as recorded)")
]
CacheState = Annotated[
    list[Literal["cold", "warm", "unknown"]] | None,
    Option(
        metavar="cold|warm|unknown",
        help="the prompt cache when the Run began (default: as measured)",
    ),
]
Outcome = Annotated[
    list[Literal["success", "failure", "unknown"]] | None,
    Option(metavar="success|failure|unknown", help="whether the task was done"),
]

# The command's parameter, and the declaration's name in a request.
_DECLARATIONS = {
    "case": "case",
    "changed_variable": "changedVariable",
    "workspace": "workspace",
    "tools": "tools",
    "cache_state": "cacheState",
    "outcome": "outcome",
}


def declarations(parameters: Mapping[str, Any], *, has_run: bool) -> "Declarations | None":
    """Return the declarations among a command's parameters, or refuse them."""
    given = {}
    for flag, name in _DECLARATIONS.items():
        if values := parameters[flag]:
            if len(values) > 1:
                raise InputError(f"--{flag.replace('_', '-')} is given twice")
            given[name] = os.fsencode(values[0]).decode("utf-8", "backslashreplace")
    if not given:
        return None
    import msgspec

    from agentteam.reports.comparison.fingerprints import RUN_ONLY, Declarations

    if not has_run:
        raise InputError(RUN_ONLY)
    try:
        return msgspec.convert(given, Declarations)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`")
        for flag, name in _DECLARATIONS.items():
            problem = problem.replace(f"`{name}`", f"--{flag.replace('_', '-')}")
        raise InputError(problem) from None


def write_export(console: Console, analysis: "Analysis", path: str) -> None:
    import msgspec

    from agentteam.core.files import write_whole
    from agentteam.core.home.keys import Key
    from agentteam.core.home.paths import state_folder
    from agentteam.reports.portable.export import export_analysis

    folder = state_folder()
    content = export_analysis(analysis, Key.load(folder), names_folder=folder)
    try:
        write_whole(os.path.expanduser(path), content, replace=False)
    except FileExistsError:
        raise _exists(path) from None
    except OSError as error:
        raise ProductError(f"Cannot write {path}: {error.strerror}") from None
    console.note(f"Wrote the portable report to {path}")
    if msgspec.json.decode(content)["ledger"]["truncated"]:
        console.note("Its ledger is truncated: it lists only the largest blocks.")


def check_target(path: str) -> None:
    """Refuse an export that is bound to fail, before anything is changed."""
    if path in ("", "-"):
        raise InputError("--export needs the name of a file")
    target = os.path.expanduser(path)
    if os.path.lexists(target):
        raise _exists(path)
    folder = os.path.dirname(target) or "."
    if not os.path.isdir(folder):
        raise InputError(f"Cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder is read-only")


def _exists(path: str) -> InputError:
    return InputError(f"{path} already exists, and an export never overwrites. Give a new name.")
