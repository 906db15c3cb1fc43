"""The entry point, `agentteam token COMMAND`. It chooses where the command runs.

typer takes longer to load than a report takes to build, so a report is only forwarded to the
daemon, and nothing here imports a slow module until it must.
"""

import gc
import os
import sys

from agentteam.core.errors import ProductError, describe_failure
from agentteam.core.text import printable

from .commands import CLIENT_FLAGS, COMMANDS, DEFAULT_COMMAND, IN_DAEMON, WITHOUT_TYPER

_GROUP_FLAGS = ("-h", "--help", "--version")


def main() -> int:
    gc.set_threshold(100_000)  # by default, collections take a tenth of a command that loads much
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status = _run(_with_default_command(sys.argv[1:]))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as under `| head`
        return 1
    except KeyboardInterrupt:
        return 130
    except (ProductError, OSError) as error:
        print(describe_failure(error), file=sys.stderr)
        return error.exit_status if isinstance(error, ProductError) else 1
    except Exception as error:  # its own message might quote a log
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
        print(f"agentteam: an internal error ({type(error).__name__} in {place})", file=sys.stderr)
        return 1
    finally:
        gc.freeze()  # or Python would walk every object once more as it exits
        try:
            sys.stdout.flush()
        except OSError:  # or Python would try again at exit, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _with_default_command(arguments: list[str]) -> list[str]:
    """Name the default command where `token` is followed by nothing, or by that command's flags."""
    first = "".join(arguments[1:2])
    is_unnamed = len(arguments) == 1 or (first.startswith("-") and first not in _GROUP_FLAGS)
    if arguments[:1] == ["token"] and is_unnamed and DEFAULT_COMMAND in COMMANDS:
        return ["token", DEFAULT_COMMAND, *arguments[1:]]
    return arguments


def _run(arguments: list[str]) -> int:
    from agentteam.core.home.paths import second_state_warning  # it refuses native Windows

    name = "".join(arguments[1:2]) if arguments[:1] == ["token"] else ""
    place, _ = COMMANDS.get(name, (None, ""))
    if place is not None and (warning := second_state_warning()):
        print(f"agentteam: {printable(warning)}", file=sys.stderr)
    if place == IN_DAEMON and not any(word.partition("=")[0] in CLIENT_FLAGS for word in arguments):
        from .forwarding import forward

        return forward(arguments)
    if place == WITHOUT_TYPER:
        module = __import__(f"{__package__}.commands.{name}", fromlist=["main"])
        if (status := module.main(arguments[2:])) is not None:
            return int(status)
    from .app import run_here

    return run_here(arguments)
