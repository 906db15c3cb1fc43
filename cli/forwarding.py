"""The client's half of a forwarded command: send the arguments, and print what comes back.

The answer is one line of JSON, `[exit status, [[1 or 2, size], ...]]`, and then the bytes of those
writes to stdout and stderr, in order. `hosting.py` is the daemon's half. An earlier release's
client may use a later daemon, so this format may only gain optional fields.
"""

import json
import sys

from agentteam.daemon.client.calls import call

from .progress import ProgressBar
from .terminal import this_terminal


def forward(arguments: list[str]) -> int:
    """Have the daemon run a command line, and return its exit status."""
    request = {"arguments": arguments, "terminal": this_terminal()._asdict()}
    with ProgressBar() as bar:
        answer = call("command", json.dumps(request).encode(), bar.show)
    start = answer.index(b"\n") + 1
    status, writes = json.loads(answer[:start])
    for descriptor, size in writes:
        write_here(descriptor, memoryview(answer)[start : start + size])
        start += size
    return int(status)


def write_here(descriptor: int, content: bytes | memoryview) -> None:
    """Write to this process's stdout (1) or stderr (2)."""
    stream = sys.stdout if descriptor == 1 else sys.stderr
    stream.flush()
    stream.buffer.write(content)
    stream.flush()
