"""Counts the calls that a session's own total proves, but that its log does not list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from agentteam.collector.state.state import State
from agentteam.core.clock import BUCKET, END_OF_TIME, bucket_of
from agentteam.core.model.observation import (
    INHERITED,
    SHADOWED,
    UNCOUNTED,
    UNKNOWN_MODEL,
    VOID,
    Observation,
)
from agentteam.runtimes.logs.sessions import NO_COUNTS, Counts, Snapshot, add_counts
from agentteam.tsdb.port import Selection
from agentteam.tsdb.schema import USAGE, UsageLabels, UsageSample

from .launch_attribution import claim_on
from .recorder import CallRecorder
from .remainders import Strays, Unlisted, counts_of, unlisted_in
from .total_points import agent_label, model_label


def session_turn(recorder: CallRecorder, session: int) -> int:
    """A turn that every launch in a session claims, so that it is tied only if one alone did."""
    return recorder.ctx.hash(f"all of {session}")


def is_remainder_of(observation: Observation, generations: Iterable[int]) -> bool:
    """Whether an observation was worked out from a snapshot, and not read from a log."""
    return observation.origin == "unknown" and observation.variant in generations


def settle_remainders(recorder: CallRecorder, inherited: Iterable[tuple[str, int]] = ()) -> None:
    """Work out again every remainder that the changed sessions can affect.

    `inherited` has the runtime and time of the buckets that were just taken over from a TSDB.
    """
    state = recorder.state
    spans: list[tuple[str, int, int]] = [*state.observations.refresh_rootless()]
    spans += [(runtime, bucket, bucket + BUCKET) for runtime, bucket in inherited]
    generations = state.snapshots.generations_affected_by(state.observations.changed_sessions)
    history = _StoredHistory(state)
    for generation in generations | state.snapshots.generations_during(spans):
        for unlisted in unlisted_in(state.snapshots.of_generation(generation), history):
            _store(recorder, unlisted)


def _store(recorder: CallRecorder, unlisted: Unlisted) -> None:
    """Make a session's stored remainders equal to those that were just worked out."""
    snapshot, launches = unlisted.snapshot, recorder.launches
    roots = [call for call in unlisted.own if call.origin == "root"]
    tied = all(claim_on(call, launches).launch for call in roots)
    stored = recorder.observations.of_session(snapshot.session)
    earlier = [before for before in stored if is_remainder_of(before, (snapshot.generation,))]
    named, shadowed = "", 0
    if not tied and snapshot.at < recorder.horizon:  # its ties have expired, which changes nothing
        peers = [before for before in earlier if before.at == snapshot.at] or roots
        if len(owners := {(call.named, call.flags & SHADOWED) for call in peers}) == 1:
            ((named, shadowed),) = owners
    current = {}
    for name, remainder in unlisted.remainders.items():
        remainder.key = recorder.ctx.hash(name)
        remainder.turn = session_turn(recorder, snapshot.session) if tied else 0
        remainder.named, remainder.flags = named, remainder.flags | shadowed
        current[remainder.key] = remainder
    for before in earlier:
        after = current.pop(before.key, None) or replace(before, flags=before.flags | VOID)
        after.flags |= before.flags & INHERITED if after.at == before.at else 0
        after.named, after.placement = before.named if tied else named, before.placement
        recorder.revise(before, after, fresh=True)
    recorder.offer(list(current.values()))


class _StoredHistory:
    """Answers the questions of `remainders.History` from the state."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._rootless = defaultdict(list)
        for session, (runtime, first_at, last_at) in state.observations.rootless.items():
            self._rootless[runtime].append((session, first_at, last_at))

    def calls_of(self, session: int) -> list[Observation]:
        return self._state.observations.of_session(session)

    def ancestors_of(self, session: int) -> list[int]:
        return self._state.lineages.ancestors_of(session)

    def session_of(self, key: int) -> int | None:
        call = self._state.observations.get(key)
        return call.session if call else None

    def strays(self, latest: Snapshot, since: int, covered: list[Observation]) -> Iterator[Strays]:
        yield from self._in_rootless_sessions(latest, since, covered)
        if self._state.inherited:
            yield from self._in_inherited_totals(latest, since)

    def _in_rootless_sessions(
        self, latest: Snapshot, since: int, covered: list[Observation]
    ) -> Iterator[Strays]:
        """The sub-agents of a parent whose own log is gone, and of which this may be a fork."""
        known = {latest.session, *(call.session for call in covered)}
        agents = {latest.agent, *(call.agent for call in covered)}
        turns = {call.turn for call in covered} - {0}
        for session, first_at, last_at in self._rootless[latest.runtime]:
            if first_at > latest.at or last_at < since or session in known:
                continue
            calls = [
                call
                for call in self.calls_of(session)
                if call.kind == "invocation" and since <= call.at <= latest.at
            ]
            proved = any(call.turn in turns for call in calls)
            if proved or any(call.agent in agents for call in calls):
                yield Strays(_by_model((call.model, counts_of(call)) for call in calls), proved)

    def _in_inherited_totals(self, latest: Snapshot, since: int) -> Iterator[Strays]:
        """The sub-agents that a lost state counted, and whose logs this state never saw."""
        state, runtime = self._state, latest.runtime
        start, end = bucket_of(since), bucket_of(latest.at) + BUCKET
        if not any(start <= at < end and name == runtime for name, at in state.inherited):
            return
        # By whether they are root calls, and by Agent: the totals, less this state's own calls.
        unseen: dict[tuple[bool, str], list[tuple[str, Counts]]] = defaultdict(list)
        match = {"runtime": runtime, "kind": "invocation"}
        totals = state.points.read(Selection(USAGE, start, end, match, END_OF_TIME))
        for labels, samples in totals.series.items():
            series = UsageLabels._make(labels)
            for point in map(UsageSample._make, samples):
                counts: Counts = point.input, point.cache_read, point.cache_write, point.output, 0
                unseen[series.origin == "root", series.agent].append((series.model, counts))
        for call in state.observations.between(start, end):
            if (call.runtime, call.kind) == (runtime, "invocation") and not call.flags & UNCOUNTED:
                counts = add_counts(NO_COUNTS, (*counts_of(call)[:4], 0), -1)
                model = model_label(call) or UNKNOWN_MODEL + runtime
                unseen[call.origin == "root", agent_label(call)].append((model, counts))
        # If no root call is missing, then the sub-agents belong to a session that is still here.
        roots = sum(c[0] for (is_root, _), parts in unseen.items() if is_root for _, c in parts)
        for (is_root, agent), parts in unseen.items():
            missing = {model: counts for model, counts in _by_model(parts).items() if counts[0] > 0}
            if missing and not is_root:
                yield Strays(missing, proved=roots <= 0 and agent == latest.agent)


def _by_model(parts: Iterable[tuple[str, Counts]]) -> dict[str, Counts]:
    sums: dict[str, Counts] = {}
    for model, counts in parts:
        sums[model] = add_counts(sums.get(model, NO_COUNTS), counts)
    return sums
