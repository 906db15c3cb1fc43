"""Divides the first reading of a large database among jobs, so that workers can read it at once."""

from collections.abc import Iterable

from msgspec.structs import replace

from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.logs.jobs import Cursor, Decoded, Job


class Shards:
    """Splits jobs into shards, and joins the shards' cursors into the one that is stored.

    The joined cursor has the log's signature only once every shard has been read. So after a kill
    or a failure, one ordinary job reads the sessions that are left.
    """

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.jobs: list[Job] = []
        self._wholes: dict[str, Job] = {}  # by path
        self._cursors: dict[str, list[Cursor]] = {}  # by path: each shard's latest
        for job in jobs:
            sharding = ADAPTERS[job.runtime].sharding
            if not sharding or job.cursor.state or (count := sharding.count(job)) < 2:
                self.jobs.append(job)
                continue
            self._wholes[job.path], self._cursors[job.path] = job, [Cursor()] * count
            inode, size, changed = job.signature
            shard = replace(job, signature=(inode, size // count, changed))
            self.jobs += (replace(shard, shard=(index, count)) for index in range(count))

    def joined(self, job: Job, decoded: Decoded) -> Decoded:
        """Return what a job found, with the cursor of all that its log's shards have read."""
        if job.shard is None or (sharding := ADAPTERS[job.runtime].sharding) is None:
            return decoded
        cursors = self._cursors[job.path]
        cursors[job.shard[0]] = decoded.cursor
        is_whole = all(cursor.signature == job.signature for cursor in cursors)
        states = [cursor.state for cursor in cursors if cursor.state]
        partly = 0, 0, job.signature[2]  # expiry drops the state of a log whose time is old
        joined = Cursor(
            signature=self._wholes[job.path].signature if is_whole else partly,
            state=sharding.join(states) if states else None,
            detailed=job.detailed,
            version=max(cursors, key=lambda cursor: cursor.latest).version,
            skipped=sum(cursor.skipped for cursor in cursors),
            latest=max(cursor.latest for cursor in cursors),
            recheck_at=min((c.recheck_at for c in cursors if c.recheck_at), default=0),
        )
        return replace(decoded, cursor=joined)
