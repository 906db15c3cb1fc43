"""Print a completion script for your shell."""

from typing import Annotated, Literal

from typer import Argument, Context
from typer.completion import get_completion_script  # type: ignore[attr-defined]

from agentteam.cli.app import COMPLETE_VARIABLE, PROGRAM
from agentteam.cli.console import console_of

EXAMPLE = 'eval "$(agentteam token completion bash)"'


def command(
    ctx: Context,
    shell: Annotated[
        Literal["bash", "zsh", "fish"], Argument(metavar="SHELL", help="bash, zsh or fish")
    ],
) -> None:
    script = get_completion_script(prog_name=PROGRAM, complete_var=COMPLETE_VARIABLE, shell=shell)
    console_of(ctx).print(script)
