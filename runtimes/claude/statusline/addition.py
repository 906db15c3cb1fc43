"""Our status line in Claude Code's `settings.json`, below any line that the user already has."""

import json
import re
import shlex
import sys

from agentteam.runtimes.launch import jsonc_edit
from agentteam.runtimes.launch.setup.json_hooks import quoted_commands, with_object, without_object
from agentteam.runtimes.launch.setup.target import Receipt

MODULE = "agentteam.runtimes.claude.statusline"  # users' settings name it, so it cannot move
_KEY = "statusLine"
_COMMAND = [_KEY, "command"]
# Both commands get the input. The user's runs in the same shell as before, even if we are gone.
_FEED = "printf '%s\\n' \"$agentteam_input\" | "
_BEFORE_THEIRS = f"agentteam_input=$(cat); agentteam_above=$({_FEED}(eval "
_AFTER_THEIRS = f")); printf '%s\\n' \"$agentteam_above\"; {_FEED}"
_SILENCE = " 2>/dev/null || true"
_WORDS = r"(?:'[^']*'|\"'\"|[\w@%+=:,./ -])+"  # as `shlex.join` writes them
_OURS = re.compile(
    f"(?:{re.escape(_BEFORE_THEIRS)}(?P<theirs>{_WORDS}){re.escape(_AFTER_THEIRS)})?"
    f"(?P<ours>{_WORDS}){re.escape(_SILENCE)}"
)


class StatusLine:
    """Adds our status line. The user's own command is kept inside ours, and restored from there."""

    def commands(self, text: str) -> list[list[str]]:
        return quoted_commands(text, MODULE)

    def add(self, text: str | None, state_folder: str, receipt: Receipt) -> str:
        text = with_object(text, receipt)
        ours = shlex.join([sys.executable, "-EPm", MODULE, state_folder]) + _SILENCE
        if (setting := jsonc_edit.value_at(text, [_KEY])) in (None, "null"):
            receipt["null line"] = setting is not None
            return jsonc_edit.put(text, [_KEY], {"type": "command", "command": ours})
        command = json.loads(jsonc_edit.value_at(text, _COMMAND) or "null")
        if not isinstance(command, str):
            raise ValueError(f"`{_KEY}` has no `command`")
        theirs = _users_command(command) if MODULE in command else command
        if theirs is not None and re.search(r"agentteam\S* token statusline", theirs):
            raise ValueError(f"`{_KEY}` already runs `agentteam token statusline`")
        if theirs is not None:
            ours = _BEFORE_THEIRS + shlex.quote(theirs) + _AFTER_THEIRS + ours
        return text if ours == command else jsonc_edit.put(text, _COMMAND, ours)

    def remove(self, text: str, receipt: Receipt) -> str:
        if not self.commands(text):
            return text
        command = json.loads(jsonc_edit.value_at(text, _COMMAND) or '""')
        if (theirs := _users_command(command)) is not None:
            return jsonc_edit.put(text, _COMMAND, theirs)
        if receipt.get("null line"):
            return jsonc_edit.put(text, [_KEY], None)
        return without_object(jsonc_edit.delete(text, [_KEY]), receipt)


def _users_command(command: object) -> str | None:
    """Return the command that ours was wrapped around, if any."""
    if not (found := isinstance(command, str) and _OURS.fullmatch(command)):
        raise ValueError(f"the `{_KEY}` that runs {MODULE} was edited, so change it by hand")
    return shlex.split(found["theirs"])[0] if found["theirs"] else None
