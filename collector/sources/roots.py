"""The folders that are searched for logs: those in the settings, and those of callers."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from agentteam.collector.state.notes import Note, Notes
from agentteam.runtimes.registry import RUNTIMES

Root = tuple[str, str]  # a runtime and a folder
_LEARNED = Note("roots", list[Root])


class Roots:
    """The followed folders. Any of them may be a glob pattern, which is expanded on each pass."""

    def __init__(self, notes: Notes, configured: Iterable[tuple[str, Iterable[str]]]) -> None:
        self._notes = notes
        self._configured = [
            (runtime, os.path.normpath(root)) for runtime, roots in configured for root in roots
        ]
        self._learned = notes.get(_LEARNED) or []
        self.just_learned: set[Root] = set()  # since the last pass

    def all(self) -> list[Root]:
        return list(dict.fromkeys([*self.configured(), *_expanded(self._learned)]))

    def configured(self) -> list[Root]:
        return list(map(_as_home, _expanded(self._configured)))

    def learn(self, environment: Mapping[str, str]) -> list[str]:
        """Follow the folders in which this environment's runtimes write. Returns notices."""
        wanted = [root for root in _roots_in(environment) if "\0" not in root[1]]
        if not (new := [root for root in wanted if root not in self._learned]):
            return []
        usual = usual_roots(environment)
        is_another_home = self._learned and not set(usual).intersection(self._learned)
        quiet = {*self.configured(), *(() if is_another_home else usual)}
        present = [root for root in self._learned if any(map(_exists, _expanded([root])))]
        self._learned = list(dict.fromkeys([*present, *wanted]))
        self._notes.set(_LEARNED, self._learned)
        self.just_learned.update(_expanded(new))
        return [_notice(root) for root in _expanded(new) if root not in quiet and _exists(root)]

    def unlearn(self, is_unwanted: Callable[[str], bool]) -> list[str]:
        """Stop following some learned folders, and return them."""
        unwanted = [root for root in self._learned if is_unwanted(root[1])]
        self._learned = [root for root in self._learned if root not in unwanted]
        self._notes.set(_LEARNED, self._learned)
        return [folder for _, folder in _expanded(unwanted)]


def usual_roots(environment: Mapping[str, str]) -> list[Root]:
    """The folders of this environment's user, if no variable had moved them."""
    return _roots_in({"HOME": environment.get("HOME", "")})


def _roots_in(environment: Mapping[str, str]) -> list[Root]:
    return [(name, root) for name, spec in RUNTIMES.items() for root in spec.log_roots(environment)]


def _expanded(roots: Iterable[Root]) -> Iterator[Root]:
    """Replace each pattern by its matches. A folder whose name only looks like one stays."""
    for runtime, root in roots:
        is_pattern = glob.escape(root) != root and not os.path.exists(root)
        matches = sorted(glob.glob(root, recursive=True, include_hidden=True)) if is_pattern else []
        yield from ((runtime, os.path.normpath(match)) for match in matches)
        if not matches:
            yield runtime, root


def _as_home(root: Root) -> Root:
    """Take a runtime's folder of logs, such as `~/.claude/projects`, for the home that holds it."""
    runtime, folder = root
    parent, name = os.path.split(folder)
    if name in RUNTIMES[runtime].log_folders and not os.path.exists(os.path.join(folder, name)):
        return runtime, parent
    return root


def _exists(root: Root) -> bool:
    return os.path.exists(root[1])


def _notice(root: Root) -> str:
    import shlex

    runtime, folder = root
    return (
        f"From now on, the {RUNTIMES[runtime].title} logs in {folder} count too. To undo that and "
        f"take their usage back, run `agentteam token forget {shlex.quote(folder)}`."
    )
