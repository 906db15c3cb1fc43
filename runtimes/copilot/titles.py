"""A Copilot CLI session's title, which is the `name` in the `workspace.yaml` beside its log."""

import os
import re

from .paths import EVENTS

_NAME = re.compile(r"""^name: (["']?)([^|>\n].*)\1$""", re.MULTILINE)  # if it is on one line
_MOST_CHARACTERS = 16 * 1024


def title_file(path: str) -> str | None:
    folder, name = os.path.split(path)
    return os.path.join(folder, "workspace.yaml") if name == EVENTS else None


def read_titles(file: str) -> dict[str, str]:
    with open(file, encoding="utf-8", errors="replace") as workspace:
        if not (found := _NAME.search(workspace.read(_MOST_CHARACTERS))):
            return {}
    title = found[2].replace("''", "'") if found[1] == "'" else found[2]
    return {os.path.basename(os.path.dirname(file)): title}
