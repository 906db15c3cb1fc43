"""The folder through which anything in a runtime's path reaches the collector.

A writer adds one small file of events and returns. It needs no daemon and no TSDB, and imports
nothing slow. The collector takes the files in name order and deletes them.
"""

import json
import os
import time
from collections.abc import Mapping

from ..evidence.clock import iso, now
from ..evidence.home import write_private

SUFFIX = ".jsonl"


def spool_folder(state_folder: str) -> str:
    return os.path.join(state_folder, "spool")


def append(state_folder: str, *events: Mapping[str, object]) -> bool:
    """Returns whether the events were kept. It never raises: the runtime must carry on."""
    at = iso(now())
    content = "".join(json.dumps({"at": at, **event}) + "\n" for event in events).encode()
    name = f"{time.time_ns():020}-{os.urandom(4).hex()}{SUFFIX}"
    try:
        os.makedirs(state_folder, mode=0o700, exist_ok=True)
        write_private(os.path.join(spool_folder(state_folder), name), content, durable=False)
    except OSError:
        return False
    return True
