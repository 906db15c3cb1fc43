"""A launch, as the orchestrator that starts it sees it."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import uuid
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from agentteam.core import estimator
from agentteam.core.errors import InputError
from agentteam.core.home import spool
from agentteam.core.home.keys import Key
from agentteam.core.home.paths import state_folder
from agentteam.core.home.wake import wake
from agentteam.core.model.blocks import BlockClass
from agentteam.core.model.events import decode_event
from agentteam.core.model.observation import Origin
from agentteam.core.processes import birth_of
from agentteam.runtimes.environment import log_environment
from agentteam.runtimes.launch import start
from agentteam.runtimes.launch.programs import recognize

_events_sent = itertools.count()
# A value that JSON cannot hold becomes a list, which no field takes, so the error names its field.
_as_json = json.JSONEncoder(default=lambda value: []).encode


class NotRecordedWarning(RuntimeWarning):
    """An event could not be stored. The orchestrator and its runtime carry on (P7)."""


class Launch:
    """One start of a runtime. Creating a Launch records the start, and `close` or `with` the end.

    Text is measured and fingerprinted in memory, and never stored. A wrong argument raises
    InputError. Nothing here waits for the daemon, or changes the switch for detailed collection.
    """

    def __init__(
        self,
        agent: str,
        runtime: str,
        *,
        version: str | None = None,
        model: str | None = None,
        build: str | None = None,
        pid: int | None = None,
    ) -> None:
        self.id = str(uuid.uuid4())
        self.runtime = runtime
        self._model = model or ""
        self._folder = state_folder()
        self._process: subprocess.Popen[Any] | None = None
        self._closed = False
        self._send(
            "launch",
            agent=agent,
            runtime=runtime,
            version=version,
            model=model,
            build=build,
            pid=pid,
            pidBirth=birth_of(pid) if isinstance(pid, int) and pid > 0 else None,
            logEnvironment=log_environment(),
        )

    def context(self, block: str, text: str, kind: BlockClass = "controllable") -> None:
        """Declare a block. A launch that declares any has those alone in its ledger."""
        self._send("context", block=block, **{"class": kind}, **self._measure(text))

    def task(self, text: str, *, attachments: int = 0) -> None:
        """Declare what was asked, without ids or times that differ from one attempt to the next."""
        self._send("task", attachments=attachments, **self._measure(text))

    def usage(
        self,
        *,
        input: int,
        output: int,
        cache_read: int | None = None,
        cache_write: int | None = None,
        cache_write_1h: int = 0,
        model: str | None = None,
        invocation: str | None = None,
        origin: Origin = "root",
        exposed: bool | None = None,
        tier: Literal["standard", "fast", "flex"] = "standard",
    ) -> None:
        """Report one call. `input` includes cache reads and writes, and `output` reasoning.

        `exposed` says that the call's context held the blocks declared so far. A launch that
        reports usage takes none from its runtime's log.
        """
        self._send(
            "usage",
            input=input,
            output=output,
            cacheRead=cache_read,
            cacheWrite=cache_write,
            cacheWrite1h=cache_write_1h,
            model=model,
            invocation=invocation,
            origin=origin,
            exposed=exposed,
            tier=tier,
        )

    def gauge(self, *, used: int, size: int) -> None:
        """Report how full the context window is. That is no usage."""
        self._send("gauge", used=used, size=size)

    def spawn(
        self, command: Sequence[str | os.PathLike[str]], **options: Any
    ) -> subprocess.Popen[Any]:
        """Start the runtime as `agentteam token run` does. `options` are those of Popen."""
        words = [] if isinstance(command, str) else [os.fspath(word) for word in command]
        if not words or options.get("shell") or options.get("executable"):
            raise InputError("`command` is a list of words, and is started with no shell")
        if self._process is not None or self._closed:
            raise InputError("a launch is one start of a runtime; open another for the next")
        if (found := recognize(words)) and found[0] != self.runtime:
            raise InputError(f"this launch's runtime is {self.runtime!r}, not {found[0]!r}")
        search_path = os.pathsep.join(os.get_exec_path(options.get("env")))
        if os.sep not in words[0] and not shutil.which(words[0], path=search_path):
            raise FileNotFoundError(f"{words[0]}: command not found")
        starter = [sys.executable, "-EPm", start.__name__, self._folder, self.runtime, self.id]
        self._process = subprocess.Popen([*starter, *words], **options)
        return self._process

    def close(self) -> None:
        """Record the end. A spawned runtime that is still running stays active until it ends."""
        if not self._closed and (self._process is None or self._process.poll() is not None):
            self._send("exit")
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _measure(self, text: str) -> Mapping[str, Any]:
        if not isinstance(text, str):
            raise InputError(f"`text` must be a str, not {type(text).__name__}")
        try:
            content = Key.load(self._folder).fingerprint(text)
        except (OSError, InputError) as error:
            warnings.warn(f"no fingerprint was made: {error}", NotRecordedWarning, stacklevel=3)
            content = None
        size = estimator.estimate_tokens(text, self._model)
        return {"size": size, "estimator": estimator.LABEL, "content": content}

    def _send(self, event_type: str, **fields: object) -> None:
        """Validate an event and add it to the spool."""
        event = {"type": event_type, "launch": self.id, **fields}
        decode_event(_as_json(event).encode())  # checked exactly as the collector will read it
        if next(_events_sent) % 500 == 0 and spool.is_filling(self._folder):
            wake(self._folder)  # a full spool refuses usage, which is in no log
        if not spool.append(self._folder, {k: v for k, v in event.items() if v is not None}):
            message = f"a {event_type} event could not be written to {self._folder}"
            warnings.warn(message, NotRecordedWarning, stacklevel=3)
