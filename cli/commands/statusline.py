"""Print one line for Claude Code's status bar, from the JSON on standard input.

`agentteam token setup claude --statusline` sets it up. It never waits for the daemon, and on bad
input it prints what it can and exits with 0.
"""

from collections.abc import Callable

from agentteam.core.home.paths import state_folder
from agentteam.runtimes.claude.statusline.program import print_line

EXAMPLE = "agentteam token statusline < input.json"


def main(arguments: list[str]) -> int | None:
    """Print the line without loading typer, since Claude Code asks for it at every redraw."""
    if arguments not in ([], ["--no-daemon"]):
        return None
    print_line(state_folder(), wake=not arguments)
    return 0


def make_command() -> Callable[..., None]:
    from typer import Context

    from agentteam.cli.console import console_of

    def command(ctx: Context) -> None:
        print_line(state_folder(), wake=not console_of(ctx).no_daemon)

    return command
