"""The typer application, built from the table of commands. Only the chosen module is imported."""

import io
import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Annotated, Any, cast, get_type_hints

import typer
from typer.core import TyperCommand, TyperGroup

from agentteam.core.version import VERSION

from .commands import COMMANDS
from .console import Console, console_of
from .terminal import this_terminal

PROGRAM = "agentteam"
COMPLETE_VARIABLE = "_AGENTTEAM_COMPLETE"
_EXAMPLE = "agentteam token usage --since 7d"
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


def run_here(arguments: list[str]) -> int:
    """Run a command line in this process, or answer a shell that asks for completions."""
    if os.environ.get(COMPLETE_VARIABLE):
        typer.main.get_install_completion_arguments()  # this registers the shells
        root_command().main([], PROGRAM, COMPLETE_VARIABLE)
    return run(arguments, Console(this_terminal()))


def run(arguments: list[str], console: Console) -> int:
    """Parse and run a command line, and return its exit status."""
    root = root_command()
    try:
        with root.make_context(PROGRAM, list(arguments), obj=console) as ctx:
            return root.invoke(ctx) or 0
    except typer.Exit as done:
        return done.exit_code
    except typer.TyperException as error:  # a usage error, which typer would print by itself
        message = io.StringIO()
        cast("Any", error).show(message)
        console.note(message.getvalue().rstrip())
        return error.exit_code


@cache
def root_command() -> TyperGroup:
    about = "Where the tokens of your coding agents went."
    root, token = _new_app(), _new_app()
    shared: dict[str, Any] = {"epilog": _epilog(_EXAMPLE), "no_args_is_help": True}
    root.callback(help="Tools for teams of agents.", cls=_Group, **shared)(_group)
    token.callback(help=about, cls=_Commands, **shared)(_group)
    root.add_typer(token, name="token")
    return typer.main.get_group(root)


@cache
def load_command(name: str) -> TyperCommand:
    """Build a command from its module, with the flags that every command takes."""
    module = import_module(f"{__package__}.commands.{name}")
    function = getattr(module, "command", None) or module.make_command()
    command = _build(
        function,
        name=name,
        cls=_Command,
        help=module.__doc__,
        short_help=COMMANDS[name][1],
        epilog=_epilog(module.EXAMPLE),
        context_settings=getattr(module, "CONTEXT_SETTINGS", None),
    )
    types = get_type_hints(function)
    for flag in command.params:
        if not (flag.required or flag.callback):
            _check_only_if_needed(flag, is_text=types[str(flag.name)] in (str, str | None))
    command.params += _build(_common_flags).params
    return command


def _check_only_if_needed(flag: Any, *, is_text: bool) -> None:
    """Take a flag's default, and plain text, as they are.

    typer checks every value with pydantic, which takes longer to load than a report to build.
    """
    check = flag.process_value

    def process(ctx: typer.Context, value: Any) -> Any:
        is_plain = value is flag.default or (is_text and str(value).isascii())
        return value if is_plain else check(ctx, value)

    flag.process_value = process


def _with_default(help_option: Any) -> Any:
    """Give `--help` a default, or typer would load pydantic to check its absence."""
    if help_option:
        help_option.default = False
    return help_option


class _Command(TyperCommand):
    def get_help_option(self, ctx: Any) -> Any:
        return _with_default(super().get_help_option(ctx))


class _Group(TyperGroup):
    def get_help_option(self, ctx: Any) -> Any:
        return _with_default(super().get_help_option(ctx))


class _Commands(_Group):
    """The commands under `token`, each loaded when it is first used."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> TyperCommand | None:
        """Return a command's name and summary alone, which is all that a listing needs."""
        entry = COMMANDS.get(cmd_name)
        return entry and TyperCommand(cmd_name, short_help=entry[1])

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        self.commands = dict.fromkeys(COMMANDS, self)  # typer suggests a near name from these
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and load_command(name), rest


def _new_app() -> typer.Typer:
    # Without rich, help is quick, and prints examples that can be copied.
    return typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=_SETTINGS)


def _build(function: Callable[..., object], **about: Any) -> TyperCommand:
    app = _new_app()
    app.command(**about)(function)
    return cast("TyperCommand", typer.main.get_command(app))


def _epilog(example: str) -> str:
    return "\n".join(["\b", "example:", *(f"  {line}" for line in example.splitlines())])


def _print_version(ctx: typer.Context, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        console_of(ctx).print(f"agentteam-token {VERSION}")
        raise typer.Exit


def _group(
    version: Annotated[
        bool,
        typer.Option("--version", help="print the version", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Declares the flags of `agentteam` and of `agentteam token`."""


def _set_no_daemon(ctx: typer.Context, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        console_of(ctx).no_daemon = True


def _common_flags(
    no_daemon: Annotated[
        bool,
        typer.Option(
            "--no-daemon",
            help="start no daemon; do the work in this command",
            callback=_set_no_daemon,
            expose_value=False,
        ),
    ] = False,
) -> None:
    """Declares the flags that every command takes."""
