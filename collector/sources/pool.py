"""Sharing read jobs between this process and, when there is much to read, workers."""

from collections import deque
from collections.abc import Iterator

import msgspec

from agentteam.core.limits import MIB
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job

from .worker import read
from .workers import workers_for

_BATCH_BYTES = 8 * MIB
_FILE_OVERHEAD = 32 * 1024  # opening a file takes about as long as reading this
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
    with workers_for(sum(map(work_of, jobs))) as workers:
        backlogs = {worker: deque[list[Job]]() for worker in workers}

        def deal() -> None:
            for worker, backlog in backlogs.items():
                while queue and len(backlog) < _backlog_for(len(queue)):
                    backlog.append(_next_batch(queue))
                    worker.send((ctx, msgspec.msgpack.encode(backlog[-1])))

        deal()
        while queue or any(backlogs.values()):
            busy = [worker for worker in workers if backlogs[worker]]
            ready = next((worker for worker in busy if worker.has_answer()), None)
            if ready is None and queue:
                batch = [(job, read(job, ctx)) for job in _next_batch(queue)]
            else:
                ready = ready or busy[0]
                results = _decoded_list.decode(ready.receive())
                batch = list(zip(backlogs[ready].popleft(), results, strict=True))
            queue.extendleft(
                msgspec.structs.replace(j, cursor=o.cursor) for j, o in batch if o.more
            )
            deal()
            yield batch


def _backlog_for(waiting: int) -> int:
    """Return how many batches a worker may hold while this many jobs wait.

    A second batch keeps it busy while this process counts the first. Near the end, a long backlog
    would leave this process waiting.
    """
    return min(_BACKLOG, waiting // 16 + 1 + (waiting > 3))


def _next_batch(queue: deque[Job]) -> list[Job]:
    batch, work = [], 0
    while queue and work < _BATCH_BYTES:
        batch.append(queue.popleft())
        work += work_of(batch[-1])
    return batch
