"""Corrects the sessions that another revision of an adapter counted (rule U11).

Their logs are read again from the start, and what is found is staged. Once every log has been
read, each session is compared with what is stored. If its logs are whole, the new reading
replaces the old. If not, its calls so far stay as they are, and only later calls are added.
"""

from collections import defaultdict

from msgspec.structs import replace

from agentteam.collector.counting.merge import is_same_call, merged
from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.unlisted_calls import is_remainder_of
from agentteam.collector.sources.cursors import Sources
from agentteam.collector.state.notes import Note
from agentteam.collector.state.observations import span_of
from agentteam.collector.state.provenance import Rereading, SessionRevision
from agentteam.core.clock import END_OF_TIME
from agentteam.core.model import quality
from agentteam.core.model.observation import FORGOTTEN, SENT, VOID, Observation
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.logs.sessions import Snapshot

from .comparison import Comparison, compare, corrected, is_lesser_report, with_launches
from .record_times import times_missing_from

FORMAT_1_DETAIL = Note("format 1 detail", bool)  # set by the migration, if there is any


def rewrite_detail(recorder: CallRecorder) -> None:
    """Write the detail of format 1 again, which adds the series that it lacked."""
    recorder.reattribute(recorder.observations.sessions(detail_before=END_OF_TIME), ())
    recorder.state.notes.delete(FORMAT_1_DETAIL)


class Repair:
    """The steps of a repair. Each must run in a transaction of the recorder."""

    def __init__(self, recorder: CallRecorder, sources: Sources) -> None:
        self._recorder, self._sources, self._state = recorder, sources, recorder.state

    def stage(self, job: Job, decoded: Decoded, sessions: set[int], revision: int) -> Decoded:
        """Stage what a log says about sessions that need repair. Returns the rest."""
        counted, stale, kept = self._state.session_sources, set(), {}
        for session in sessions:
            if (known := counted.revisions.get(session)) is None:
                counted.set_revision(session, SessionRevision(revision))
            elif known.revision != revision:
                stale.add(session)
            elif known.kept_until:
                kept[session] = known.kept_until
        if not stale and not kept:
            return decoded
        parts: dict[int, Rereading] = defaultdict(lambda: Rereading(revision))
        for call in decoded.observations:
            parts[call.session].observations.append(call)
        for snapshot in decoded.snapshots:
            parts[snapshot.session].snapshots.append(snapshot)
        for lineage in decoded.lineages:
            parts[lineage.session].lineages.append(lineage)
        rest = Decoded(decoded.cursor)
        for session, part in parts.items():
            if session in stale:
                part.shorter = self._sources.has_shrunk(job)
                self._state.staging.add(session, part)
            else:
                rest.observations += self._after(kept.get(session, 0), part.observations)
                rest.snapshots += part.snapshots
                rest.lineages += part.lineages
        return rest

    def correct(self, session: int) -> int:
        """Correct the stored calls of a staged session. Returns how many calls that looked at.

        Calls that are new to the session stay staged. They may be stored in another session that
        has yet to be corrected, so `add` counts them once all sessions have been.
        """
        recorder, state = self._recorder, self._state
        reread = state.staging.take(session)
        if state.session_sources.revisions[session].revision == reread.revision:
            state.staging.add(session, reread)  # it was corrected before a kill
            return len(reread.observations)
        snapshots = state.snapshots.of_session(session)
        generations = {snapshot.generation for snapshot in snapshots}
        everything = recorder.observations.of_session(session)
        stored = [
            call
            for call in everything
            if not call.flags & SENT and not is_remainder_of(call, generations)
        ]
        found = compare(
            stored, self._distinct(reread.observations), recorder.observations.index.__contains__
        )
        # Another session's log has vouched for a call that already has the current revision.
        found.dropped[:] = [call for call in found.dropped if call.revision != reread.revision]
        kept_until = 0
        if self._is_whole(session, reread, found, snapshots):
            for old, new in found.pairs:
                recorder.revise(old, corrected(old, new), fresh=True)
            ended = generations - {snapshot.generation for snapshot in reread.snapshots}
            for call in found.dropped + [c for c in everything if is_remainder_of(c, ended)]:
                recorder.withdraw(call)
            state.snapshots.remove(session)
            state.lineages.remove(session)
            recorder.observations.changed_sessions.add(session)
            added = found.added
        else:
            kept_until = max((call.at for call in stored), default=0)
            added = self._after(kept_until, reread.observations)
        state.session_sources.set_revision(session, SessionRevision(reread.revision, kept_until))
        if added:  # remainders wait for these calls, or they would count them meanwhile
            state.staging.add(session, replace(reread, observations=with_launches(added, stored)))
        else:
            recorder.offer_sessions(reread.lineages, reread.snapshots)
        return len(stored)

    def add(self, session: int) -> int:
        """Count what `correct` left staged for a session. Returns the number of calls."""
        reread = self._state.staging.take(session)
        self._rekey_kept_calls(reread)
        self._recorder.offer(reread.observations)
        self._recorder.offer_sessions(reread.lineages, reread.snapshots)
        return len(reread.observations)

    def _distinct(self, reports: list[Observation]) -> list[Observation]:
        """Merge the reports of each call, under the key that `CallRecorder.offer` would choose."""
        calls: dict[int, Observation] = {}
        store, variant_key = self._recorder.observations, self._recorder.variant_key
        for report in reports:
            holder = calls.get(report.key) or store.get(report.key)
            differs = holder is not None and not is_same_call(holder, report)
            if differs and (report.key in calls or variant_key(report) in store.index):
                report = replace(report, key=variant_key(report))
            known = calls.get(report.key)
            calls[report.key] = merged(known, report) if known else report
        return list(calls.values())

    def _is_whole(
        self, session: int, reread: Rereading, found: Comparison, snapshots: list[Snapshot]
    ) -> bool:
        """Whether the session's logs still have every record that was counted from them."""
        pairs = (pair for pair in found.pairs if pair[0].source != FORGOTTEN)
        if reread.shorter or any(is_lesser_report(old, new) for old, new in pairs):
            return False
        last_total = max((snapshot.at for snapshot in reread.snapshots), default=-1)
        was_shared = any(old.source == FORGOTTEN for old in found.dropped)
        if not was_shared and any(snapshot.at > last_total for snapshot in snapshots):
            return False
        doubts = defaultdict(list)  # by the log that they came from, which format 1 does not say
        for old in found.dropped:
            if old.kind != "none" and not old.flags & VOID and old.source != FORGOTTEN:
                doubts[old.source].append(old.at)
        holders = self._state.session_sources.of_session(session)
        return not any(
            times_missing_from(
                self._sources.append_only_logs([source] if source else holders), times
            )
            for source, times in doubts.items()
        )

    def _after(self, kept_until: int, reports: list[Observation]) -> list[Observation]:
        """Leave out the reports that would change calls which stay as they are.

        Such a call can still gain detail, and its final numbers if it had none.
        """
        left = []
        for report in reports:
            if report.at > kept_until:
                left.append(report)
            elif (old := self._recorder.observations.get(report.key)) and is_same_call(old, report):
                is_open = old.kind == "none" or old.flags & quality.NOT_FINAL
                left.append(report if is_open else replace(old, detail=report.detail))
        return left

    def _rekey_kept_calls(self, reread: Rereading) -> None:
        """Give new keys to calls whose own logs are gone, where this session has copies of them."""
        store = self._recorder.observations
        new = [c for c in reread.observations if c.kind != "none" and c.key not in store.index]
        if not new:
            return
        copies = {(call.runtime, call.at, call.input, call.output): call for call in new}
        _, first_at, last_at = span_of(new)
        for old in store.between(first_at, last_at + 1):
            if old.revision == reread.revision or old.flags & SENT or old.origin == "unknown":
                continue
            if (kept := store.get(old.key)) and (
                copy := copies.pop((old.runtime, old.at, old.input, old.output), None)
            ):
                self._recorder.revise(kept, replace(kept, key=copy.key, variant=copy.variant))
