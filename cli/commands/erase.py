"""Delete the stored detail, or everything, from the state and from the TSDB.

`detail` deletes Runs, sessions and ledgers, and turns detailed collection off; the totals stay.
`all` also deletes this host's totals, the key and the state. It keeps tsdb.yaml, saved reports
and the runtimes' own logs, which the next command reads again. After either, `explain` and
`sessions` still read whatever logs are on disk; delete a log to be rid of its session.
"""

import shutil
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context

from agentteam.cli import options
from agentteam.cli.console import console_of
from agentteam.core.errors import InputError
from agentteam.core.home import layout
from agentteam.core.home.locks import lock
from agentteam.core.home.paths import state_folder
from agentteam.daemon.client import address, lifecycle
from agentteam.daemon.client.waiting import Watchdog

EXAMPLE = "agentteam token erase detail --yes"


def command(
    ctx: Context,
    what: Annotated[Literal["detail", "all"], Argument(metavar="WHAT", help="detail or all")],
    yes: options.Yes = False,
) -> int:
    from agentteam.daemon.operations import ERASE
    from agentteam.daemon.operations.collection import EraseRequest

    console, folder, everything = console_of(ctx), state_folder(), what == "all"
    lost = "all totals, also those whose logs are gone," if everything else "every Run"
    if not yes:
        if not sys.stdin.isatty():
            raise InputError(f"this deletes {lost} for good; add --yes to confirm")
        if not console.confirm(f"Delete {lost} for good?"):
            return 1
    console.ask(ERASE, EraseRequest(totals=everything))
    if everything:
        with lock(folder, layout.START_LOCK, Watchdog(folder).check):
            if running := address.find(folder):
                lifecycle.stop(folder, running)
            with lock(folder, layout.STATE_LOCK, Watchdog(folder).check):
                _remove(folder, layout.ERASED_WITH_ALL)
    else:
        _remove(folder, layout.ERASED_WITH_DETAIL)
    console.note("agentteam: erased")
    console.note("`explain` and `sessions` still read whatever runtime logs are on disk.")
    return 0


def _remove(folder: str, patterns: tuple[str, ...]) -> None:
    for path in [path for pattern in patterns for path in Path(folder).glob(pattern)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
