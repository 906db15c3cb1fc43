"""Show where you stand right now: active sessions, subscription limits, today's spend and budgets.

A session is active for an hour after its last call. Limits are the provider's own figures.
"""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from agentteam.cli import options
from agentteam.cli.console import Console, console_of

if TYPE_CHECKING:
    from agentteam.reports.status.model import BudgetStatus

EXAMPLE = """\
agentteam token status --watch
agentteam token status --check-budgets >/dev/null && claude -p 'Fix the tests'"""
BUDGET_SPENT, BUDGET_UNKNOWN = 3, 4  # exit statuses
_LOOK_SECONDS, _REDRAW_SECONDS = 2, 30
_CLEAR_SCREEN = b"\x1b[H\x1b[2J"


def command(
    ctx: Context,
    watch: Annotated[
        bool, Option("--watch", help="show it again when it changes, until Ctrl-C")
    ] = False,
    check_budgets: Annotated[
        bool,
        Option(
            "--check-budgets",
            help=f"exit with {BUDGET_SPENT} if a budget is spent, or {BUDGET_UNKNOWN} if that "
            "is not known",
        ),
    ] = False,
    timezone: options.Timezone = None,
    as_json: options.Json = False,
) -> int:
    from agentteam.daemon.operations import STATUS
    from agentteam.reports.render.views.status import status_document
    from agentteam.reports.status.model import StatusRequest

    console = console_of(ctx)
    request = StatusRequest(timezone=console.zone_name(timezone))
    for _ in _changes(console) if watch else [None]:
        report = console.ask(STATUS, request)
        if watch and console.terminal.is_tty:
            console.write(_CLEAR_SCREEN)
        if as_json:
            console.print_json(report)
        else:
            console.show(status_document(report))
        if check_budgets and (status := _exit_status(report.budgets)):
            return status
    return 0


def _exit_status(budgets: "list[BudgetStatus]") -> int:
    states = {budget.state for budget in budgets}
    return BUDGET_SPENT if "spent" in states else BUDGET_UNKNOWN if "unknown" in states else 0


def _changes(console: Console) -> Iterator[None]:
    """Yield at once, then when the data has changed or the times on the screen have aged."""
    from agentteam.cli.terminal import this_terminal
    from agentteam.daemon.operations import VERSION
    from agentteam.daemon.operations.operation import Nothing

    shown, shown_at = None, 0.0
    while True:
        # With no daemon, a look would cost as much as a report.
        version = "" if console.no_daemon else console.ask(VERSION, Nothing()).version
        terminal = console.terminal = this_terminal()  # its width may have changed
        if (version, terminal) != shown or time.monotonic() - shown_at >= _REDRAW_SECONDS:
            yield
            shown, shown_at = (version, terminal), time.monotonic()
        time.sleep(_LOOK_SECONDS)
