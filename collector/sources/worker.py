"""Reads logs: in the collector, or as a worker process when run as a program."""

import gc
import os
import signal
import sqlite3
import threading
from queue import SimpleQueue

import msgspec

from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.registry import RUNTIMES


def read(job: Job, ctx: DecodeContext) -> Decoded:
    """Read one log. A log that cannot be read keeps its cursor, and is tried again next pass."""
    ctx.refused_future.clear()
    adapter = ADAPTERS[job.runtime]
    try:
        if job.timeline is not None:
            from agentteam.runtimes.logs.timeline_reader import read_timeline

            return read_timeline(job, ctx)
        decoded = adapter.read(job, ctx)
    except FileNotFoundError:  # moved or cleaned up since it was listed
        return Decoded(job.cursor)
    except (OSError, sqlite3.Error) as error:
        return Decoded(job.cursor, problem=getattr(error, "strerror", None) or str(error))
    except Exception as error:  # its message might quote the log
        return Decoded(job.cursor, problem=f"it could not be decoded ({type(error).__name__})")
    if decoded.problem:
        return decoded
    source, revision = ctx.hash(job.path), adapter.revision
    for call in decoded.observations:
        call.source, call.revision = source, revision
    for snapshot in decoded.snapshots:
        snapshot.runtime = job.runtime
    cursor, before = decoded.cursor, job.cursor
    cursor.detailed = job.detailed
    cursor.latest = max([before.latest, *[call.at for call in decoded.observations]])
    cursor.recheck_at = min(filter(None, [before.recheck_at, *ctx.refused_future]), default=0)
    if not decoded.more:
        cursor.signature = job.signature
        if ctx.is_dormant(job):
            cursor.state = None
    return decoded


def _work() -> None:
    """Answer jobs until standard input ends, as it does when the collector is killed."""
    from multiprocessing.connection import Connection

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.disable()
    orders, results = Connection(0, writable=False), Connection(1, readable=False)
    waiting: SimpleQueue[tuple[DecodeContext, bytes] | None] = SimpleQueue()

    def listen() -> None:  # in a thread, or both processes could block on full pipes
        try:
            while True:
                waiting.put(orders.recv())
        except (EOFError, OSError):
            waiting.put(None)

    threading.Thread(target=listen, daemon=True).start()
    for spec in RUNTIMES.values():  # a spare has time to load what it will likely need
        if waiting.empty() and any(map(os.path.exists, spec.log_roots(os.environ))):
            spec.load("adapter")
    for ctx, jobs in iter(waiting.get, None):
        decoded = [read(job, ctx) for job in msgspec.msgpack.decode(jobs, type=list[Job])]
        results.send_bytes(msgspec.msgpack.encode(decoded))


if __name__ == "__main__":
    _work()
