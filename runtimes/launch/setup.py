"""The change to a runtime's own settings that makes each of its launches a Run."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentteam.core.errors import InputError, ProductError
from agentteam.core.home.paths import write_private
from agentteam.runtimes.claude import launch as claude
from agentteam.runtimes.codex import launch as codex
from agentteam.runtimes.kimi import launch as kimi
from agentteam.runtimes.opencode import launch as opencode

from . import hook_command, jsonc_edit

_BOM = "\ufeff"
_TOML_HOOK = re.compile(r"^\[\[hooks\]\]\r?\n(?:(?:event|command) *=.*\n?){2}", re.M)

# What was there before the first `setup`, so that removal takes no more than was added:
# whether the file existed or was blank, and for JSON how much of each hook's path did.
Receipt = dict[str, int]


@dataclass(frozen=True)
class Change:
    """`before` and `after` are None for a file that does not exist."""

    path: Path
    before: str | None
    after: str | None
    receipt_path: Path
    receipt: Receipt | None

    def apply(self) -> None:
        if _read(self.path) != self.before:
            raise ProductError(f"{self.path} has just been changed. Run the command again.")
        try:
            if self.after is None:
                self.path.unlink()
            else:
                _replace(self.path.resolve(), self.after.encode())
        except OSError as error:
            raise ProductError(f"{self.path}: {error.strerror}") from None
        with suppress(OSError):
            if self.receipt is None:
                self.receipt_path.unlink()
            else:
                write_private(str(self.receipt_path), json.dumps(self.receipt).encode())


def settings_path(runtime: str) -> Path:
    return {
        "claude": Path(claude.home(), "settings.json"),
        "codex": Path(codex.home(), "hooks.json"),
        "opencode": Path(opencode.config_folder(), "plugins", "agentteam-token.js"),
        "kimi": Path(kimi.home(), "config.toml"),
    }[runtime]


def is_set_up(runtime: str) -> bool:
    with suppress(OSError):
        return hook_command.MODULE.encode() in settings_path(runtime).read_bytes()
    return False


def plan(runtime: str, state_folder: str, *, remove: bool) -> Change:
    path = settings_path(runtime)
    before = _read(path)
    receipt_path = Path(state_folder, f"setup-{runtime}.json")
    receipt: Receipt = {"file": before is not None}
    if is_set_up(runtime):
        receipt = {}
        with suppress(OSError, ValueError):
            receipt = json.loads(receipt_path.read_bytes())
    elif remove:
        return Change(path, before, before, receipt_path, None)
    text = (before or "").removeprefix(_BOM)
    command = None if remove else hook_command.shell_command(runtime, state_folder)
    try:
        if runtime == "opencode":
            edited = "" if remove else opencode.standalone_plugin(state_folder)
        elif runtime == "kimi":
            edited = _edit_toml(text, command)
        else:
            events = claude.HOOK_EVENTS if runtime == "claude" else codex.HOOK_EVENTS
            edited = _edit_json("{}\n" if before is None else text, events, command, receipt)
    except ValueError as error:
        raise InputError(f"{path}: {error}. Nothing was changed.") from None
    after: str | None = _BOM * (before or "").startswith(_BOM) + edited
    if edited.strip() in ("", "{}") and not receipt.get("file") and not path.is_symlink():
        after = None
    return Change(path, before, after, receipt_path, None if remove else receipt)


def _edit_json(text: str, events: tuple[str, ...], command: str | None, receipt: Receipt) -> str:
    if not text.strip():
        text, receipt["blank"] = "{}" + text, True
    if hook_command.MODULE not in text:
        receipt |= {event: jsonc_edit.depth(text, ["hooks", event]) for event in events}
    elif command:
        # In place, since Codex knows the hooks that the user trusts by their position.
        ours = rf'"(?:[^"\\\n]|\\.)*{re.escape(hook_command.MODULE)}(?:[^"\\\n]|\\.)*"'
        text = re.sub(ours, lambda _: _quoted(command), text)
    for event in events if command else reversed(events):
        path = ["hooks", event]
        without = jsonc_edit.remove(text, path, _is_only_ours, keep=receipt.get(event, 0))
        if command is None:
            text = without
        elif without == text:
            text = jsonc_edit.append(
                text, path, {"hooks": [{"type": "command", "command": command}]}
            )
    if command is None and hook_command.MODULE in text:
        raise ValueError(f"a hook that runs {hook_command.MODULE} was edited, so remove it by hand")
    return text.replace("{}", "") if receipt.get("blank") and text.strip() == "{}" else text


def _is_only_ours(group: str) -> bool:
    return hook_command.MODULE in group and len(re.findall(r'"type"\s*:', group)) == 1


def _edit_toml(text: str, command: str | None) -> str:
    wanted = [{"event": event, "command": command} for event in kimi.HOOK_EVENTS if command]
    hooks = tomllib.loads(text).get("hooks", [])
    if not isinstance(hooks, list):
        raise ValueError("`hooks` must be a list")
    theirs = [entry for entry in hooks if hook_command.MODULE not in str(entry)]
    if len(hooks) == len(theirs) + len(wanted) and all(entry in hooks for entry in wanted):
        return text
    expected = {**tomllib.loads(text), "hooks": theirs + wanted}
    edits: list[Callable[[str, list[dict[str, str]]], str]] = [_edit_tables, _edit_inline_list]
    for edit in edits:
        with suppress(ValueError):
            if {"hooks": [], **tomllib.loads(edited := edit(text, wanted))} == expected:
                return edited
    raise ValueError("its `hooks` cannot be edited safely")


def _edit_tables(text: str, wanted: list[dict[str, str]]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    for table in reversed(list(_TOML_HOOK.finditer(text))):
        if hook_command.MODULE in table[0]:
            head, tail = text[: table.start()], text[table.end() :]
            added_a_line_break = not tail or head.endswith(newline * 2)
            text = (head.removesuffix(newline) if added_a_line_break else head) + tail
    for entry in wanted:
        lines = [f"{name} = {_quoted(value)}" for name, value in entry.items()]
        text += newline.join(["", "[[hooks]]", *lines, ""])
    return text


def _edit_inline_list(text: str, wanted: list[dict[str, str]]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    hooks = document.setdefault("hooks", [])
    for index in reversed(range(len(hooks))):
        if hook_command.MODULE in str(hooks[index]):
            del hooks[index]
    hooks.extend(wanted)
    return tomlkit.dumps(document)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ProductError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Nothing was changed.") from None


def _replace(path: Path, content: bytes) -> None:
    before = path.stat() if path.exists() else None
    if before and not os.access(path, os.W_OK):
        raise PermissionError(0, "the file is read-only")
    write_private(str(path), content)
    if before:
        path.chmod(before.st_mode)
