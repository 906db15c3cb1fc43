"""Sharing read jobs between this process and, when there is much to read, workers."""

import fcntl
import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress

import msgspec

from agentteam.core.errors import ProductError
from agentteam.core.limits import MIB
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job

from . import worker as worker_program

_WORTH_A_WORKER = 64 * MIB  # starting one costs about as much as reading this
_BATCH_BYTES = 8 * MIB
_FILE_OVERHEAD = 32 * 1024  # opening a file takes about as long as reading this
_MOST_WORKERS = 3  # this process cannot enter what more would read
_BACKLOG = 8  # batches, so that a worker stays busy while this process commits
_decoded_list = msgspec.msgpack.Decoder(list[Decoded])

Batch = list[tuple[Job, Decoded]]


def work_of(job: Job) -> int:
    """Roughly how many bytes are still to be read."""
    size, read = job.signature[1], job.cursor.offset if job.cursor.state else 0
    resumes = read <= size and job.cursor.detailed == job.detailed
    return size - read * resumes + _FILE_OVERHEAD


def scan(jobs: list[Job], ctx: DecodeContext) -> Iterator[Batch]:
    """Read the jobs, and yield the results in batches.

    Large logs start first. The rest go oldest first, so an original usually precedes its copies.
    """
    queue = deque(sorted(jobs, key=lambda job: (work_of(job) < _BATCH_BYTES, job.signature[2])))
    spare_cores = (os.cpu_count() or 1) - 1
    count = min(spare_cores, _MOST_WORKERS, sum(map(work_of, jobs)) // _WORTH_A_WORKER)
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(_Worker())) for _ in range(count)]

        def deal() -> None:
            for worker in workers:
                while queue and len(worker.backlog) < _backlog_for(len(queue)):
                    worker.send(_next_batch(queue), ctx)

        deal()
        while queue or any(worker.backlog for worker in workers):
            busy = [worker for worker in workers if worker.backlog]
            ready = next((worker for worker in busy if worker.has_answer()), None)
            if ready is None and queue:
                batch = [(job, worker_program.read(job, ctx)) for job in _next_batch(queue)]
            else:
                batch = (ready or busy[0]).receive()
            queue.extendleft(
                msgspec.structs.replace(j, cursor=o.cursor) for j, o in batch if o.more
            )
            deal()
            yield batch


def _backlog_for(waiting: int) -> int:
    """Return how many batches a worker may hold while this many jobs wait.

    A second batch keeps it busy while this process enters the first. Near the end, a long backlog
    would leave this process waiting.
    """
    return min(_BACKLOG, waiting // 16 + 1 + (waiting > 3))


def _next_batch(queue: deque[Job]) -> list[Job]:
    batch, work = [], 0
    while queue and work < _BATCH_BYTES:
        batch.append(queue.popleft())
        work += work_of(batch[-1])
    return batch


class _Worker:
    """A child process that reads logs. A process pool's result thread would wait for the GIL."""

    def __init__(self) -> None:
        import subprocess
        from multiprocessing.connection import Pipe

        (their_orders, self._orders), (self._results, their_results) = Pipe(False), Pipe(False)
        if sys.platform == "linux":
            for pipe in (self._orders, self._results):
                with suppress(OSError):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MIB)
        with their_orders, their_results:
            command = [sys.executable, "-P", "-m", worker_program.__name__]
            self._process = subprocess.Popen(
                command, stdin=their_orders.fileno(), stdout=their_results.fileno()
            )
        self.backlog: deque[list[Job]] = deque()

    def send(self, jobs: list[Job], ctx: DecodeContext) -> None:
        self.backlog.append(jobs)
        with suppress(BrokenPipeError):  # `receive` says so
            self._orders.send((ctx, msgspec.msgpack.encode(jobs)))

    def has_answer(self) -> bool:
        return self._results.poll()

    def receive(self) -> Batch:
        try:
            results = _decoded_list.decode(self._results.recv_bytes())
        except (EOFError, OSError):
            raise ProductError("a process that read the logs was killed; try again") from None
        return list(zip(self.backlog.popleft(), results, strict=True))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._orders.close()
        self._results.close()
