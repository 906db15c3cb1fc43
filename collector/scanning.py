"""Running read jobs: in this process when they are small, and in several when they are not."""

import gc
import os
import sqlite3
from collections import deque
from collections.abc import Iterator

import msgspec

from ..evidence.clock import evidence_horizon
from ..evidence.errors import ProductError
from ..evidence.limits import MIB
from .adapters import ADAPTERS
from .adapters.base import Job, Outcome, Tools

_WORTH_WORKERS = 96 * MIB  # starting one costs about as much as reading this
_BATCH_BYTES = 16 * MIB
_FILE_OVERHEAD = 32 * 1024  # opening a file takes about as long as reading this
_MOST_WORKERS = 4
_outcomes = msgspec.msgpack.Decoder(list[Outcome])

Batch = list[tuple[Job, Outcome]]


def work_of(job: Job) -> int:
    """Roughly how many bytes are still to be read."""
    size, read = job.signature[1], job.cursor.offset if job.cursor.state else 0
    resumes = read <= size and job.cursor.detailed == job.detailed
    return size - read * resumes + _FILE_OVERHEAD


def scan(jobs: list[Job], tools: Tools) -> Iterator[Batch]:
    """Oldest first, so that an original usually precedes its copies; large ones start early."""
    queue = deque(sorted(jobs, key=lambda job: (work_of(job) < _BATCH_BYTES, job.signature[2])))
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    if workers > 1 and sum(map(work_of, jobs)) > _WORTH_WORKERS:
        yield from _in_workers(queue, tools, workers)
    while queue:
        batch = _next_batch(queue)
        yield _requeued(queue, batch, [read(job, tools) for job in batch])


def read(job: Job, tools: Tools) -> Outcome:
    """A source that cannot be read keeps its cursor, and is tried again on the next pass."""
    tools.refused_future.clear()
    try:
        outcome = ADAPTERS[job.runtime].read(job, tools)
    except FileNotFoundError:  # moved or cleaned up since it was listed
        return Outcome(job.cursor)
    except (OSError, sqlite3.Error) as error:
        return Outcome(job.cursor, problem=getattr(error, "strerror", None) or str(error))
    except Exception as error:  # its message might quote the log
        return Outcome(job.cursor, problem=f"it could not be decoded ({type(error).__name__})")
    if not outcome.problem:
        cursor = outcome.cursor
        cursor.detailed = job.detailed
        cursor.latest = max([job.cursor.latest, *[each.at for each in outcome.observations]])
        cursor.recheck_at = min(
            filter(None, [job.cursor.recheck_at, *tools.refused_future]), default=0
        )
        if not outcome.more:
            cursor.signature = job.signature
            if job.signature[2] < evidence_horizon(tools.now) * 1_000_000:
                cursor.state = None
    return outcome


def _read_batch(jobs: list[Job], tools: Tools) -> bytes:
    return msgspec.msgpack.encode([read(job, tools) for job in jobs])


def _next_batch(queue: deque[Job]) -> list[Job]:
    batch, work = [], 0
    while queue and work < _BATCH_BYTES:
        batch.append(queue.popleft())
        work += work_of(batch[-1])
    return batch


def _requeued(queue: deque[Job], jobs: list[Job], outcomes: list[Outcome]) -> Batch:
    batch = list(zip(jobs, outcomes, strict=True))
    queue.extendleft(msgspec.structs.replace(j, cursor=o.cursor) for j, o in batch if o.more)
    return batch


def _in_workers(queue: deque[Job], tools: Tools, workers: int) -> Iterator[Batch]:
    import multiprocessing
    from concurrent.futures import (
        FIRST_COMPLETED,
        BrokenExecutor,
        Future,
        ProcessPoolExecutor,
        wait,
    )

    context = multiprocessing.get_context("spawn")  # the daemon has threads, so it cannot fork
    with ProcessPoolExecutor(workers, context, _start_worker) as pool:
        running: dict[Future[bytes], list[Job]] = {}

        def fill() -> None:
            while queue and len(running) < 3 * workers:
                jobs = _next_batch(queue)
                running[pool.submit(_read_batch, jobs, tools)] = jobs

        try:
            fill()
            while running:
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    batch = _requeued(queue, running.pop(done), _outcomes.decode(done.result()))
                    fill()
                    yield batch
        except BrokenExecutor:
            raise ProductError("a process that read the logs was killed; try again") from None


def _start_worker() -> None:
    import multiprocessing
    import signal
    import threading

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
