"""List the reports that tsdb.yaml schedules, or write them now."""

from typing import Annotated, Literal

from typer import Argument, Context, Option

from agentteam.cli.console import Console, console_of
from agentteam.core.errors import InputError
from agentteam.core.home.paths import config_file, state_folder
from agentteam.core.text import printable

EXAMPLE = "agentteam token schedule run weekly"


def command(
    ctx: Context,
    action: Annotated[
        Literal["list", "run"],
        Argument(
            metavar="ACTION",
            help="`list` shows each one's last result; `run` writes now and prints the paths",
        ),
    ] = "list",
    name: Annotated[
        str | None, Argument(metavar="NAME", help="the one to run; all by default")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="print the results of `run` as JSON")] = False,
) -> int:
    if action == "run":
        return _run(console_of(ctx), name, as_json)
    if name is not None or as_json:
        raise InputError("NAME and --json go with `schedule run`.")
    _list(console_of(ctx))
    return 0


def _list(console: Console) -> None:
    from agentteam.config.settings import load_settings
    from agentteam.daemon.schedules.runner import last_results

    folder = state_folder()
    schedules = load_settings(config_file(folder)).schedules
    if not schedules:
        console.note(f"There are no `schedules` in {config_file(folder)}.")
    for line in last_results(folder, schedules):
        console.print(line)


def _run(console: Console, name: str | None, as_json: bool) -> int:
    from agentteam.daemon.operations import SCHEDULE
    from agentteam.daemon.operations.reports import ScheduleRequest

    answer = console.ask(SCHEDULE, ScheduleRequest(name))
    if as_json:
        console.print_json(answer)
    else:
        for path in (path for result in answer.results for path in result.files):
            console.print(printable(path))
    failed = [result for result in answer.results if result.error is not None]
    for result in failed:
        console.note(printable(f"{result.name} failed: {result.error}"))
    return 1 if failed else 0
