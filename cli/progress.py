"""The progress bar that a terminal shows while logs are being read."""

import sys
import time

TYPE_CHECKING = False  # a client cannot wait for `typing` to load
if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.6


class ProgressBar:
    """A bar on stderr that appears only if the wait is long, and is wiped at the end."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._bar: Progress | None = None
        self._shown: tuple[int, int] | None = None

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def show(self, done: int, total: int) -> None:
        # It is redrawn only on a change, since using the CPU would pass for progress.
        if (done, total) == self._shown or time.monotonic() < self._due or not sys.stderr.isatty():
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task("Reading logs", total=None)
            self._bar.start()
        self._shown = done, total
        self._bar.update(self._bar.task_ids[0], completed=done, total=total or None, refresh=True)
