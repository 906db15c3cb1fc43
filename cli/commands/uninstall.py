"""Remove everything that `setup` added to any runtime, and stop the daemon.

The changes are shown first. At a terminal, they are made only once you agree. The stored history
stays; `erase all` deletes it.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from typer import Context

from agentteam.cli import options
from agentteam.core.errors import ProductError
from agentteam.core.home.paths import state_folder
from agentteam.core.home.statusline import statusline_folder
from agentteam.daemon.client import lifecycle
from agentteam.daemon.client.address import find
from agentteam.runtimes.launch.setup.changes import plan_removal
from agentteam.runtimes.launch.setup.receipts import known_files
from agentteam.runtimes.launch.setup.target import targets
from agentteam.runtimes.launch.start import say
from agentteam.runtimes.launch.waking import uninstalled_mark

from .setup import DryRun, is_agreed

EXAMPLE = "agentteam token uninstall --dry-run"


def command(ctx: Context, dry_run: DryRun = False, yes: options.Yes = False) -> int:
    folder, changes = state_folder(), []
    failures: list[ProductError] = []
    for target in targets().values():
        for path in known_files(target, folder, os.environ):
            with _noting(failures):
                if (change := plan_removal(target, folder, path)).is_needed:
                    print(change.difference(), flush=True)
                    changes.append(change)
    if not changes and not failures:
        say("no runtime is set up.")
    if dry_run:
        return 1 if failures else 0
    if changes and not yes and not is_agreed(ctx):
        return 1
    for change in changes:
        with _noting(failures):
            change.apply()
            say(f"{'deleted' if change.after is None else 'changed'} {change.path}.")
    if os.path.isdir(folder):
        _stop_collecting(folder)
    return 1 if failures else 0


@contextmanager
def _noting(failures: list[ProductError]) -> Iterator[None]:
    """Report a file that cannot be edited, and go on to the others."""
    try:
        yield
    except ProductError as error:
        say(str(error))
        failures.append(error)


def _stop_collecting(folder: str) -> None:
    Path(uninstalled_mark(folder)).touch(0o600)
    for plugin in Path(folder).glob("plugins/*/agentteam-token"):  # those that `run` wrote
        shutil.rmtree(plugin)
    shutil.rmtree(statusline_folder(folder), ignore_errors=True)
    if address := find(folder):
        lifecycle.stop(folder, address)
        say(f"stopped the daemon, process {address.pid}.")
    say(f"the history in {folder} stays. `agentteam token erase all` deletes it.")
