"""`agentteam token COMMAND`. Only the chosen command's module is imported."""

import argparse
import os
import sys
from importlib import import_module
from typing import Any

from agentteam.core.errors import ProductError
from agentteam.core.version import VERSION

COMMANDS = {
    "analyze": "where the input went: many calls or large ones, and what rode along",
    "usage": "totals and cost by day, Agent, runtime or model",
    "run": "start a runtime as a recorded launch",
    "setup": "record every launch of a runtime, with no wrapper",
    "ingest": "take events from an orchestrator",
    "compare": "compare two exported reports",
    "ui": "open the dashboard",
    "schedule": "run a scheduled report now",
    "demo": "try it on sample data",
    "doctor": "which logs were found, and what was skipped",
    "daemon": "start, stop or inspect the daemon by hand",
    "erase": "delete the stored detail, or everything",
    "schema": "print a JSON Schema",
    "completion": "print a shell completion script",
}
_EXAMPLE = "agentteam token analyze --window 7d"


def build_parser(loaded: list[str]) -> argparse.ArgumentParser:
    """The commands in `loaded` get their arguments; the others only their line of help."""
    parser = argparse.ArgumentParser(
        prog="agentteam", **_help("Tools for teams of agents.", _EXAMPLE)
    )
    about = "Where the tokens of your coding agents went."
    token = parser.add_subparsers(required=True, metavar="token").add_parser(
        "token", help=about, **_help(about, _EXAMPLE)
    )
    for each in (parser, token):
        each.add_argument("--version", action="version", version=f"agentteam-token {VERSION}")
    commands = token.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if name not in loaded:
            commands.add_parser(name, help=summary)
            continue
        module = import_module(f".commands.{name}", __package__)
        command = commands.add_parser(name, help=summary, **_help(module.__doc__, module.EXAMPLE))
        command.set_defaults(handler=module.run)
        module.add_arguments(command)
        if "--no-daemon" not in command._option_string_actions:
            command.add_argument(
                "--no-daemon",
                action="store_true",
                help="start no daemon; do the work in this command",
            )
    return parser


def _help(description: str | None, example: str) -> dict[str, Any]:
    lines = "\n".join(f"  {line}" for line in example.splitlines())
    return {
        "description": description,
        "epilog": f"example:\n{lines}",
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }


def main() -> int:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    arguments = sys.argv[1:]
    args = build_parser(arguments[1:2]).parse_args(arguments)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status: int = args.handler(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as under `| head`
        return 1
    except KeyboardInterrupt:
        return 130
    except (ProductError, OSError) as error:
        from agentteam.core.text import printable

        message = "\n".join(map(printable, str(error).split("\n")))
        print(f"agentteam: {message}", file=sys.stderr)
        return error.exit_status if isinstance(error, ProductError) else 1
    except Exception as error:  # its own message might quote a log
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
        print(f"agentteam: an internal error ({type(error).__name__} in {place})", file=sys.stderr)
        return 1
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # or Python would try again at exit, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
