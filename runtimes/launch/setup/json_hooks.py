"""Our hooks in a JSON settings file, under `hooks.<event>`."""

import json
import re
import shlex
from contextlib import suppress

from agentteam.runtimes.launch import hook_command, jsonc_edit
from agentteam.runtimes.spec import RuntimeSpec

from .target import Receipt

_IN_STRING = r'(?:[^"\\\n]|\\.)*'
_STRING = re.compile(f'"{_IN_STRING}"')


class JsonHooks:
    """Adds one group for each of the spec's hook events, and leaves every other byte alone."""

    def __init__(self, spec: RuntimeSpec, **fields: str) -> None:
        """`fields` are more keys of each hook."""
        self._spec, self._fields = spec, fields

    def commands(self, text: str) -> list[list[str]]:
        return quoted_commands(text)

    def add(self, text: str | None, state_folder: str, receipt: Receipt) -> str:
        text, events = with_object(text, receipt), self._spec.hook_events
        if self.commands(text):
            # In place, since a runtime may know the hooks that the user trusts by their position.
            command = quoted(hook_command.shell_command(self._spec.name, state_folder))
            text = _STRING.sub(lambda found: command if _command_in(found[0]) else found[0], text)
        else:
            receipt |= {event: jsonc_edit.depth(text, ["hooks", event]) for event in events}
        group = hook_command.json_group(self._spec.name, state_folder, **self._fields)
        for event in events:
            if jsonc_edit.remove(text, ["hooks", event], _is_only_ours) == text:
                text = jsonc_edit.append(text, ["hooks", event], group)
        return text

    def remove(self, text: str, receipt: Receipt) -> str:
        for event in reversed(self._spec.hook_events):
            text = jsonc_edit.remove(text, ["hooks", event], _is_only_ours, receipt.get(event, 0))
        if self.commands(text):
            raise ValueError(
                f"a hook that runs {hook_command.MODULE} was edited, so remove it by hand"
            )
        return without_object(text, receipt)


def with_object(text: str | None, receipt: Receipt) -> str:
    """Return a file's text, with an empty object if the file is missing or blank."""
    if text is not None and not text.strip():
        text, receipt["blank"] = "{}" + text, True
    return "{}\n" if text is None else text


def without_object(text: str, receipt: Receipt) -> str:
    """Undo `with_object`, once the object is empty again."""
    return text.replace("{}", "") if receipt.get("blank") and text.strip() == "{}" else text


def quoted(text: str) -> str:
    """Return a string literal that is valid in both JSON and TOML."""
    return json.dumps(text, ensure_ascii=False)


def quoted_commands(text: str, module: str = hook_command.MODULE) -> list[list[str]]:
    """Return our commands among a file's double-quoted strings, even if the file is broken."""
    return list(filter(None, (_command_in(literal, module) for literal in _STRING.findall(text))))


def our_command(shell_command: str, module: str = hook_command.MODULE) -> list[str] | None:
    """Split a shell command, from the interpreter on, if it runs a module of ours."""
    with suppress(ValueError):
        words = shlex.split(shell_command)
        if (index := words.index(module)) >= 2:
            return words[index - 2 :]
    return None


def _command_in(literal: str, module: str = hook_command.MODULE) -> list[str] | None:
    if module in literal:
        with suppress(ValueError):
            return our_command(json.loads(literal), module)
    return None


def _is_only_ours(group: str) -> bool:
    return bool(quoted_commands(group)) and len(re.findall(r'"type"\s*:', group)) == 1
