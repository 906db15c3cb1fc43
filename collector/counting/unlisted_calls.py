"""Calls that a session's own total proves but its log does not list (Claude Code's cost-state)."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from agentteam.collector.state.database import as_list
from agentteam.core.model import quality
from agentteam.core.model.observation import INHERITED, VOID, Observation
from agentteam.runtimes.logs.sessions import NO_COUNTS, Counts, Snapshot, add_counts

from .fork_replays import ancestors_of
from .launch_attribution import claim_on
from .recorder import CallRecorder

RUNTIME = "claude"
_Members = dict[int, list[Snapshot]]  # by session, oldest first
_DECORATION = re.compile(r"^.*anthropic[./]|[-@]\d{8}|-v\d+(:\d+)?$|-latest$")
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
    names = _answering_models(latest, covered)
    left: dict[str, Counts] = {}
    for sign, totals in ((1, latest.counts), (-1, baseline.counts if baseline else {})):
        for model, counts in totals.items():
            name = names.get(model, model)
            left[name] = add_counts(left.get(name, NO_COUNTS), counts, sign)
    for call in covered:
        left[call.model] = add_counts(left.get(call.model, NO_COUNTS), _counts(call), -1)
    if left.keys() - names.values():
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
        project=latest.project,
    )
    # The log gives a search to the call that asked for it, and the total to the model that ran it.
    searches = sum(latest.web_searches.values()) - sum(call.web_searches for call in covered)
    searches -= sum(baseline.web_searches.values()) if baseline else 0
    routes = {names[model]: route for model, route in latest.routes.items()}
    routes |= {call.model: (call.provider, call.region) for call in covered}
    current = {}
    searching = {names[model] for model in latest.web_searches}
    for model, counts in sorted(left.items(), key=lambda item: item[0] not in searching):
        key = recorder.ctx.hash(f"remainder {session} {latest.generation} {model}")
        if remainder := _remainder(
            msgspec.structs.replace(blank, key=key, model=model), counts, proved and apart
        ):
            remainder.provider, remainder.region = routes.get(model, ("", ""))
            if remainder.kind == "remainder":
                remainder.web_searches, searches = max(searches, 0), 0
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


def _answering_models(snapshot: Snapshot, calls: list[Observation]) -> dict[str, str]:
    """Map each model in a snapshot to the name that the listed calls give it.

    A snapshot has the names that were asked for, which may be Bedrock's, or lack a date.
    """
    listed = {call.model for call in calls}
    unmatched = {_DECORATION.sub("", model): model for model in listed - snapshot.counts.keys()}
    return {
        model: model if model in listed else unmatched.get(_DECORATION.sub("", model), model)
        for model in snapshot.counts
    }


def _coverage(
    recorder: CallRecorder, session: int, own: list[Observation], members: _Members
) -> tuple[Snapshot | None, list[Observation], bool]:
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
        return baseline, [each for each in own if each.at > baseline.at], one_parent
    # A copy that is not marked as one may have been credited to a fork.
    related = {*ancestors, *(() if earlier else order[1:])}
    shared = [
        each
        for other in related
        for each in _listed(recorder.observations.of_session(other), first)
        if each.at <= (start if other in ancestors else first.at)
    ]
    return None, own + shared, not earlier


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
