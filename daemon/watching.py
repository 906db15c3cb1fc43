"""Waking the daemon when a log grows. Reports never rely on it: they look at every log first."""

import os
import threading
from collections.abc import Callable, Iterable

from agentteam.core.home.spool import SUFFIX, spool_folder
from agentteam.core.home.statusline import statusline_folder
from agentteam.runtimes.registry import RUNTIMES, WATCHED_ENDINGS

from .own_log import log

# The logs, the spool, the switch and the settings.
_WATCHED_ENDINGS = (*WATCHED_ENDINGS, SUFFIX, ".json", ".yaml")


class Watcher:
    """Calls `wake` when a file changes. `failed` says that the folders must be polled instead."""

    def __init__(self, state_folder: str, wake: Callable[[], None]) -> None:
        self._state_folder, self._wake = state_folder, wake
        self._watched: tuple[list[str], list[str]] = [], []
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self.failed = False
        os.makedirs(spool_folder(state_folder), mode=0o700, exist_ok=True)

    def follow(self, roots: Iterable[tuple[str, str]]) -> None:
        """Watch these runtimes' folders, as far as they exist by now."""
        trees, flat = [spool_folder(self._state_folder)], [self._state_folder]
        flat.append(statusline_folder(self._state_folder))
        for runtime, root in roots:
            trees += (os.path.join(root, name) for name in RUNTIMES[runtime].log_folders)
            flat.append(os.path.dirname(root) if os.path.isfile(root) else root)
        wanted = list(filter(os.path.isdir, trees)), list(filter(os.path.isdir, flat))
        if wanted == self._watched:
            return
        self._stop.set()
        self._watched, self._stop, self.failed = wanted, threading.Event(), False
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        for folders, recursive in zip(wanted, (True, False), strict=True):
            thread = threading.Thread(target=self._watch, args=(folders, recursive, self._stop))
            self._threads.append(thread)
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _watch(self, folders: list[str], recursive: bool, stop: threading.Event) -> None:
        import watchfiles

        try:
            changes = watchfiles.watch(
                *folders,
                watch_filter=lambda _, path: path.endswith(_WATCHED_ENDINGS) or os.path.isdir(path),
                debounce=200,
                step=150,
                rust_timeout=900,
                yield_on_timeout=True,
                stop_event=stop,
                recursive=recursive,
                ignore_permission_denied=True,
            )
            # The first result says that the watch is in place; a log may have grown before that.
            for count, changed in enumerate(changes):
                if changed or not count:
                    self._wake()
        except (OSError, RuntimeError) as error:
            log(f"folders cannot be watched, so they are polled: {type(error).__name__}")
            self.failed = True
