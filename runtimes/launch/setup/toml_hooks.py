"""Our hooks in a TOML settings file, as entries of the list `hooks`."""

import re
import tomllib
from contextlib import suppress

from agentteam.runtimes.launch import hook_command
from agentteam.runtimes.spec import RuntimeSpec

from .json_hooks import our_command, quoted, quoted_commands
from .target import Receipt

Entry = dict[str, str]
_TABLE = re.compile(r"^\[\[hooks\]\]\r?\n(?:(?:event|command) *=.*\n?){2}", re.M)


class TomlHooks:
    """Adds one entry for each of the spec's hook events, and leaves every other byte alone.

    `[[hooks]]` tables are edited as text, because tomlkit deletes the comments that follow a
    table along with the table. Every edit is parsed again, and refused if it changed more.
    """

    def __init__(self, spec: RuntimeSpec) -> None:
        self._spec = spec

    def commands(self, text: str) -> list[list[str]]:
        try:
            hooks = tomllib.loads(text).get("hooks", [])
            return list(filter(None, (our_command(entry["command"]) for entry in hooks)))
        except (ValueError, LookupError, TypeError, AttributeError):
            return quoted_commands(text)

    def add(self, text: str | None, state_folder: str, receipt: Receipt) -> str:
        command = hook_command.shell_command(self._spec.name, state_folder)
        wanted = [{"event": event, "command": command} for event in self._spec.hook_events]
        return _with_entries(text or "", wanted)

    def remove(self, text: str, receipt: Receipt) -> str:
        return _with_entries(text, [])


def _with_entries(text: str, wanted: list[Entry]) -> str:
    """Return the text with `wanted` in place of our present entries."""
    content = tomllib.loads(text)
    hooks = content.get("hooks", [])
    if not isinstance(hooks, list):
        raise ValueError("`hooks` must be a list")
    theirs = [entry for entry in hooks if hook_command.MODULE not in str(entry)]
    if len(hooks) == len(theirs) + len(wanted) and all(entry in hooks for entry in wanted):
        return text
    expected = {**content, "hooks": theirs + wanted}
    for edit in (_edit_tables, _edit_inline_list):
        with suppress(ValueError):
            if {"hooks": [], **tomllib.loads(edited := edit(text, wanted))} == expected:
                return edited
    raise ValueError("its `hooks` cannot be edited safely")


def _edit_tables(text: str, wanted: list[Entry]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    for table in reversed(list(_TABLE.finditer(text))):
        if hook_command.MODULE in table[0]:
            head, tail = text[: table.start()], text[table.end() :]
            added_a_line_break = not tail or head.endswith(newline * 2)
            text = (head.removesuffix(newline) if added_a_line_break else head) + tail
    for entry in wanted:
        lines = [f"{name} = {quoted(value)}" for name, value in entry.items()]
        text += newline.join(["", "[[hooks]]", *lines, ""])
    return text


def _edit_inline_list(text: str, wanted: list[Entry]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    hooks = document.setdefault("hooks", [])
    for index in reversed(range(len(hooks))):
        if hook_command.MODULE in str(hooks[index]):
            del hooks[index]
    hooks.extend(wanted)
    return tomlkit.dumps(document)
