"""One pass over the logs: read what is new, and repair what an upgrade reads differently."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from msgspec.structs import replace

from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job

from .counting.recorder import CallRecorder
from .repair.upgrade import FORMAT_1_DETAIL, Repair, rewrite_detail
from .sources import coverage
from .sources.cursors import Problem, Sources, Survey, torn_line
from .sources.pool import Batch, scan, work_of
from .sources.shards import Shards

_OBSERVATIONS_PER_COMMIT = 60_000
_DETAILED_WEIGHT = 6  # an observation with detail takes this much more memory
_REPAIR_WORK = 256 * 1024  # repairing a session takes about as long as reading this many bytes


class LogPass:
    """Reads the logs in as many transactions as it takes to keep memory bounded.

    `transaction` is the collector's, and `on_commit` is called between two transactions.
    """

    def __init__(
        self,
        recorder: CallRecorder,
        sources: Sources,
        transaction: Callable[[], AbstractContextManager[CallRecorder]],
        on_commit: Callable[[], None],
    ) -> None:
        self._recorder, self._sources = recorder, sources
        self._transaction, self._on_commit = transaction, on_commit
        self._repair = Repair(recorder, sources)
        self.done = self.total = 0  # in bytes, or their equivalent in other work
        self.outdated = 0  # logs that are read again, since another adapter revision read them

    def run(self, ctx: DecodeContext, detail_from: int | None) -> Survey:
        """Read every log that has changed. Logs changed since `detail_from` give detail too."""
        state, followed = self._recorder.state, self._sources.followed
        survey = self._sources.survey(ctx, detail_from)
        if coverage.is_due(state, ctx.now):
            with self._transaction() as recorder:
                coverage.note_pass(recorder, survey, followed.just_learned)
        followed.just_learned.clear()
        self.outdated = sum(map(self._sources.is_outdated, survey.jobs))
        shards = Shards(survey.jobs)
        reading = sum(map(work_of, shards.jobs))
        self.total = reading + self.outdated * _REPAIR_WORK
        if survey.jobs:
            batches = scan(shards.jobs, ctx)
            self._commit(self._record(batch, shards, survey.problems) for batch in batches)
        for step in (self._repair.correct, self._repair.add):
            if sessions := state.staging.sessions():
                self.total = self.done + len(sessions) * _REPAIR_WORK
                self._commit(self._repaired(step, session) for session in sessions)
        if state.notes.get(FORMAT_1_DETAIL):
            with self._transaction() as recorder:
                rewrite_detail(recorder)
        return survey._replace(jobs=[])

    def _commit(self, steps: Iterator[int]) -> None:
        """Run steps, each of which yields its number of observations, and commit now and then."""
        while True:
            with self._transaction():
                recorded = 0
                for weight in steps:
                    if (recorded := recorded + weight) > _OBSERVATIONS_PER_COMMIT:
                        break
                else:
                    return
            self._on_commit()  # while the workers read on

    def _repaired(self, step: Callable[[int], int], session: int) -> int:
        self.done += _REPAIR_WORK
        return step(session) + 1

    def _record(self, batch: Batch, shards: Shards, problems: list[Problem]) -> int:
        recorder, weight = self._recorder, 0
        recorder.projects.learn(batch, recorder.observations.get)
        for job, decoded in batch:
            left = replace(job, cursor=decoded.cursor)
            self.done += work_of(job) - (work_of(left) if decoded.more else 0)
            weight += len(decoded.observations) * (_DETAILED_WEIGHT if job.detailed else 1)
            if decoded.problem:
                code = "unsupported" if decoded.unsupported else "unreadable"
                modified = job.signature[2] // 1_000_000
                problem = Problem(job.runtime, job.path, code, decoded.problem, modified)
                if not (job.shard and problem in problems):
                    problems.append(problem)
                continue
            if decoded.cursor.torn:
                problems.append(torn_line(job.runtime, job.path, decoded.cursor))
            self._count(job, shards.joined(job, decoded))
        return weight

    def _count(self, job: Job, decoded: Decoded) -> None:
        sessions = {call.session for call in decoded.observations}
        sessions.update(snapshot.session for snapshot in decoded.snapshots)
        sessions.update(lineage.session for lineage in decoded.lineages)
        rest = self._repair.stage(job, decoded, sessions, ADAPTERS[job.runtime].revision)
        self._recorder.offer(rest.observations)
        self._recorder.offer_sessions(rest.lineages, rest.snapshots)
        self._recorder.readings += decoded.readings
        self._sources.advance(job, decoded, sessions)
