"""Calls that a session's own total proves but its log does not list (Claude Code's cost-state)."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from agentteam.collector.state.database import as_list
from agentteam.core.model import quality
from agentteam.core.model.observation import INHERITED, VOID, Observation
from agentteam.runtimes.logs.adapter import NO_COUNTS, Counts, Snapshot, add_counts

from .fork_replays import ancestors_of
from .launch_attribution import claim_on
from .recorder import CallRecorder

RUNTIME = "claude"
_Members = dict[int, list[Snapshot]]  # by session, oldest first
_decode = msgspec.msgpack.Decoder(Snapshot).decode


def session_turn(recorder: CallRecorder, session: int) -> int:
    """A turn that every launch in a session claims, so that it is tied only if one alone did."""
    return recorder.ctx.hash(f"all of {session}")


def store_snapshots(recorder: CallRecorder, snapshots: Iterable[Snapshot]) -> None:
    for each in snapshots:
        total = sum(counts[0] + counts[3] for counts in each.counts.values())
        recorder.db.execute(
            "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET until = coalesce(min(until, excluded.until), until, excluded.until)",
            (
                each.session,
                each.generation,
                each.at,
                total,
                each.until,
                msgspec.msgpack.encode(each),
            ),
        )
        recorder.observations.changed_sessions.add(each.session)


def settle_remainders(recorder: CallRecorder) -> None:
    """Work out again every remainder that the changed sessions can affect."""
    generations = recorder.db.execute(
        "WITH changed AS (SELECT value FROM json_each(?)) SELECT DISTINCT generation FROM snapshots"
        " WHERE session IN changed"
        " OR session IN (SELECT session FROM lineages WHERE parent IN changed)",
        (as_list(list(recorder.observations.changed_sessions)),),
    ).fetchall()
    for (generation,) in generations:
        # Forks share a generation. In order of first snapshot, an original precedes its forks.
        members: _Members = defaultdict(list)
        query = "SELECT until, body FROM snapshots WHERE generation = ? ORDER BY at, total"
        for until, body in recorder.db.execute(query, (generation,)).fetchall():
            snapshot = _decode(body)
            snapshot.until = until
            members[snapshot.session].append(snapshot)
        for family in _families(recorder, members):
            apart = not any(_may_hold_copies(recorder, each, family) for each in list(family)[1:])
            for session in family:
                _settle(recorder, session, family, apart)


def _families(recorder: CallRecorder, members: _Members) -> Iterable[_Members]:
    """Launches that start in one millisecond share a generation too, but no calls."""
    families: dict[int, _Members] = defaultdict(dict)
    for session, snapshots in members.items():
        oldest = [session, *ancestors_of(recorder, session)][-1]
        first = recorder.observations.get(members.get(oldest, snapshots)[-1].first_call)
        families[first.session if first else oldest][session] = snapshots
    return families.values()


def _may_hold_copies(recorder: CallRecorder, fork: int, members: _Members) -> bool:
    """Whether a fork that marks no copies has calls that a later total of another may cover."""
    own = members[fork][0]
    times = [each.at for session in members.values() for each in session if each.at < own.at]
    if len(set(times)) < 2 or ancestors_of(recorder, fork):
        return False
    listed = _listed(recorder.observations.of_session(fork), own)
    return any(min(times) < each.at <= max(times) for each in listed)


def _settle(recorder: CallRecorder, session: int, members: _Members, apart: bool) -> None:
    latest = members[session][-1]
    stored = recorder.observations.of_session(session)
    listed = [each for each in _listed(stored, latest) if each.at < (latest.until or each.at + 1)]
    killed = latest.omitted.items()
    own = [each for each in listed if not any(start <= each.at < end for start, end in killed)]
    baseline, covered, proved = _coverage(recorder, session, own, members)
    left = dict(latest.counts)
    for model, counts in [*baseline.items(), *((each.model, _counts(each)) for each in covered)]:
        left[model] = add_counts(left.get(model, NO_COUNTS), counts, -1)
    if left.keys() - latest.counts.keys():
        # A gateway answers under another name than it was asked by. Only the sum can be compared.
        left = {"": tuple(sum(column) for column in zip(*left.values(), strict=True))}
    tied = all(claim_on(each, recorder.launches).launch for each in own if each.origin == "root")
    blank = Observation(
        key=0,
        variant=latest.generation,
        at=latest.at,
        runtime=RUNTIME,
        agent=latest.agent,
        session=session,
        turn=session_turn(recorder, session) if tied else 0,
        origin="unknown",
        kind="none",
    )
    current = {}
    for model, counts in left.items():
        key = recorder.ctx.hash(f"remainder {session} {latest.generation} {model}")
        if remainder := _remainder(
            msgspec.structs.replace(blank, key=key, model=model), counts, proved and apart
        ):
            current[key] = remainder
    if len(own) < len(listed):  # nothing says what the killed launch did not list
        key = recorder.ctx.hash(f"killed {session} {latest.generation}")
        current[key] = msgspec.structs.replace(blank, key=key, flags=quality.UNPROVED_REMAINDER)
    for before in stored:
        if before.variant == latest.generation and before.origin == "unknown":
            after = current.pop(before.key, None) or msgspec.structs.replace(before, flags=VOID)
            after.flags |= before.flags & INHERITED if after.at == before.at else 0
            after.named, after.placement = before.named if tied else "", before.placement
            if not tied and before.at < recorder.horizon and after.at == before.at:
                after.named = before.named  # its ties have expired, which changes nothing
            recorder.revise(before, after, fresh=True)
    recorder.offer(list(current.values()))


def _coverage(
    recorder: CallRecorder, session: int, own: list[Observation], members: _Members
) -> tuple[dict[str, Counts], list[Observation], bool]:
    """What a snapshot started from, the listed calls that it covers, and whether that is sure."""
    order = list(members)
    earlier = order[: order.index(session)]
    first, ancestors = members[session][0], ancestors_of(recorder, session)
    shared_until = members[order[0]][0].at if earlier else 0
    start = min((each.at for each in own if each.at > shared_until), default=first.at)
    sources = [source for source in earlier if not ancestors or source == ancestors[0]]
    carried = [
        snapshot for source in sources for snapshot in members[source] if snapshot.at <= start
    ]
    if carried:
        baseline = max(carried, key=lambda snapshot: snapshot.at)
        one_parent = len({snapshot.session for snapshot in carried}) == 1
        return baseline.counts, [each for each in own if each.at > baseline.at], one_parent
    # A copy that is not marked as one may have been credited to a fork.
    related = {*ancestors, *(() if earlier else order[1:])}
    shared = [
        each
        for other in related
        for each in _listed(recorder.observations.of_session(other), first)
        if each.at <= (start if other in ancestors else first.at)
    ]
    return {}, own + shared, not earlier


def _remainder(blank: Observation, counts: Counts, proved: bool) -> Observation | None:
    input, cache_read, cache_write, output, one_hour = counts
    fits = min(cache_read, cache_write, output, input - cache_read - cache_write) >= 0
    if fits and not input:
        return None  # no call; for a cut stream the total holds an output that was never sent
    if not (fits and proved):
        return msgspec.structs.replace(blank, flags=quality.UNPROVED_REMAINDER)
    return msgspec.structs.replace(
        blank,
        kind="remainder",
        input=input,
        cache_read=cache_read,
        cache_write=cache_write,
        output=output,
        cache_write_1h=min(max(one_hour, 0), cache_write),
    )


def _listed(stored: list[Observation], snapshot: Snapshot) -> list[Observation]:
    """A launch that was killed leaves calls from before the generation began."""
    return [each for each in stored if each.kind == "invocation" and each.at >= snapshot.generation]


def _counts(each: Observation) -> Counts:
    return each.input, each.cache_read or 0, each.cache_write or 0, each.output, each.cache_write_1h
