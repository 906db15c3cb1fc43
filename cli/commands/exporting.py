"""`analyze --export`, and the declarations that make a Run a controlled sample.

Every `analyze` imports this module, so it loads the rest only when it is needed.
"""

import argparse
import os
import sys

from agentteam.core.errors import InputError, ProductError

# The flag's name in `args`, and the declaration's in a request.
_DECLARATIONS = {
    "case": "case",
    "changed_variable": "changedVariable",
    "workspace": "workspace",
    "tools": "tools",
    "cache_state": "cacheState",
    "outcome": "outcome",
}


class _Once(argparse.Action):
    """The last of two changed variables must not silently win."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} is given twice")
        setattr(namespace, self.dest, values)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--export",
        metavar="FILE",
        help="also write a portable report, safe to share, to a new file",
    )
    group = parser.add_argument_group(
        "declarations", "With --run, for `compare`. Give both sides the same. Text is hashed."
    )
    for flag, metavar, meaning in (
        ("--case", "TEXT", "your name for the experiment"),
        ("--changed-variable", "ID", "the one block, or prefix of ids, that you changed"),
        ("--workspace", "TEXT", "the repository's revision before the change"),
        ("--tools", "TEXT", "your name for the tools and permissions in force"),
    ):
        group.add_argument(flag, action=_Once, metavar=metavar, help=meaning)
    group.add_argument(
        "--cache-state",
        action=_Once,
        choices=("cold", "warm", "unknown"),
        help="the provider's prompt cache when the Run began",
    )
    group.add_argument(
        "--outcome",
        action=_Once,
        choices=("success", "failure", "unknown"),
        help="whether the task was done",
    )


def declarations(args: argparse.Namespace) -> dict[str, str] | None:
    """The request's `declarations`. Refuses what is bound to fail, before anything is changed."""
    if args.export is not None:
        _check_target(args.export)
    given = {
        name: os.fsencode(value).decode("utf-8", "backslashreplace")
        for flag, name in _DECLARATIONS.items()
        if (value := getattr(args, flag)) is not None
    }
    if not given:
        return None
    import msgspec

    from agentteam.reports.comparison.fingerprints import RUN_ONLY, Declarations

    if not args.run:
        raise InputError(RUN_ONLY)
    try:
        msgspec.convert(given, Declarations)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`")
        for flag, name in _DECLARATIONS.items():
            problem = problem.replace(f"`{name}`", f"--{flag.replace('_', '-')}")
        raise InputError(problem) from None
    return given


def write_export(analysis_json: bytes, path: str) -> None:
    import msgspec

    from agentteam.core.home.keys import Key
    from agentteam.core.home.paths import state_folder
    from agentteam.reports.models import Analysis
    from agentteam.reports.portable.export import export_analysis
    from agentteam.reports.portable.files import write_new

    folder = state_folder()
    analysis = msgspec.json.decode(analysis_json, type=Analysis)
    content = export_analysis(analysis, Key.load(folder), names_folder=folder)
    try:
        write_new(os.path.expanduser(path), content)
    except FileExistsError:
        raise _exists(path) from None
    except OSError as error:
        raise ProductError(f"Cannot write {path}: {error.strerror}") from None
    print(f"Wrote the portable report to {path}", file=sys.stderr)
    if msgspec.json.decode(content)["ledger"]["truncated"]:
        print("Its ledger is truncated: it lists only the largest blocks.", file=sys.stderr)


def _check_target(path: str) -> None:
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
