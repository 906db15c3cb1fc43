"""Asking the service from a command, with a progress bar when a first import takes a while."""

import argparse
import json
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from agentteam.core.errors import ProductError
from agentteam.daemon.client.calls import call

_QUIET_SECONDS = 0.6


def ask(operation: str, request: Mapping[str, object] | bytes, args: argparse.Namespace) -> bytes:
    progress = _progress_bar if sys.stderr.isatty() else None
    return call(operation, request, no_daemon=args.no_daemon, progress=progress)


def print_json(result: bytes) -> None:
    """Indented for a person, and as it came for a program."""
    if sys.stdout.isatty():
        import msgspec

        text = msgspec.json.format(result).decode()
        # JSON leaves some control characters raw, which a terminal would obey.
        result = "".join(
            c if c == "\n" or c.isprintable() else json.dumps(c)[1:-1] for c in text
        ).encode()
    sys.stdout.buffer.write(result + b"\n")


@contextmanager
def _progress_bar(asked: Callable[[], tuple[int, int]]) -> Iterator[None]:
    finished = threading.Event()

    def show() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        with bar, suppress(OSError, ProductError):
            task = bar.add_task("Reading logs", total=None)
            while not finished.wait(0.1):
                done, total = asked()
                bar.update(task, completed=done, total=total or None)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
