"""Reading a runtime's command-line options and switches, as far as a launcher needs to."""

from collections.abc import Mapping


def has_flag(arguments: list[str], *flags: str) -> bool:
    """Return whether any of the flags is given, with or without a value, before `--`."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return any(argument.partition("=")[0] in flags for argument in arguments[:end])


def option_values(arguments: list[str], *names: str) -> list[tuple[int, str]]:
    """Return each value of an option, with the index of the argument that holds the value."""
    prefixes = [f"{name}=" for name in names] + [name for name in names if len(name) == 2]
    values = []
    for index, argument in enumerate(arguments):
        if argument == "--":
            break
        if index and arguments[index - 1] in names:
            values.append((index, argument))
        elif argument not in names and (prefix := next(filter(argument.startswith, prefixes), "")):
            values.append((index, argument.removeprefix(prefix)))
    return values


def is_on(variables: Mapping[str, object], name: str) -> bool:
    """Return whether a variable is set to one of the usual words for true."""
    return str(variables.get(name, "")).strip().lower() in ("1", "true", "yes", "on")
