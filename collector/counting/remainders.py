"""Works out a session's remainder: its own running total, less the calls that are counted already.

These rules touch no database. `unlisted_calls` gives them the state, and stores their results.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from agentteam.core.model import quality
from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.sessions import NO_COUNTS, Counts, Snapshot, add_counts

_Members = dict[int, list[Snapshot]]  # by session, in order of first snapshot; each oldest first
_DECORATION = re.compile(r"^.*anthropic[./]|[-@]\d{8}|-v\d+(:\d+)?$|-latest$")


class Strays(NamedTuple):
    """Sub-agent calls that are counted outside a session, but that its total may include."""

    counts: dict[str, Counts]  # by model
    proved: bool  # something besides their time and size says that they are this session's


class History(Protocol):
    """What the rules need to know about the sessions."""

    def calls_of(self, session: int) -> list[Observation]: ...

    def ancestors_of(self, session: int) -> list[int]: ...

    def session_of(self, key: int) -> int | None:
        """The session in which a call is counted."""

    def strays(self, latest: Snapshot, since: int, covered: list[Observation]) -> Iterable[Strays]:
        """The groups of calls from `since` to a snapshot that no log ties to a root call."""


class Unlisted(NamedTuple):
    """What one session's latest snapshot adds to its listed calls."""

    snapshot: Snapshot
    own: list[Observation]  # the session's listed calls that the snapshot covers
    remainders: dict[str, Observation]  # by a name that stays the same; they have no key yet


def counts_of(call: Observation) -> Counts:
    return call.input, call.cache_read or 0, call.cache_write or 0, call.output, call.cache_write_1h


def unlisted_in(snapshots: Iterable[Snapshot], history: History) -> Iterator[Unlisted]:
    """Yield the remainders of each session of one generation, from its snapshots, oldest first."""
    # Forks share a generation. In order of first snapshot, an original precedes its forks.
    members: _Members = defaultdict(list)
    for snapshot in snapshots:
        members[snapshot.session].append(snapshot)
    for family in _families(members, history):
        apart = not any(_may_hold_copies(fork, family, history) for fork in list(family)[1:])
        for session in family:
            yield _unlisted(session, family, history, apart=apart)


def _families(members: _Members, history: History) -> Iterable[_Members]:
    """Group sessions with their forks. Launches in one millisecond share a generation too."""
    families: dict[int, _Members] = defaultdict(dict)
    for session, snapshots in members.items():
        oldest = [session, *history.ancestors_of(session)][-1]
        original = history.session_of(members.get(oldest, snapshots)[-1].first_call)
        families[oldest if original is None else original][session] = snapshots
    return families.values()


def _may_hold_copies(fork: int, members: _Members, history: History) -> bool:
    """Whether subtracting this fork's calls could subtract its parent's a second time."""
    own = members[fork][0]
    times = [other.at for session in members.values() for other in session if other.at < own.at]
    if len(set(times)) < 2 or history.ancestors_of(fork):
        return False
    return any(min(times) < call.at <= max(times) for call in _listed(history.calls_of(fork), own))


def _unlisted(session: int, members: _Members, history: History, *, apart: bool) -> Unlisted:
    latest = members[session][-1]
    listed = _listed(history.calls_of(session), latest)
    listed = [call for call in listed if call.at < (latest.until or call.at + 1)]
    if latest.finished_only:
        listed = [call for call in listed if not call.flags & quality.NOT_FINAL]
    own = listed
    for start, end in latest.omitted.items():  # the launches that were killed
        own = [call for call in own if not start <= call.at < end]
    baseline, covered, proved = _coverage(session, own, members, history)
    names = _answering_models(latest, covered)
    left: dict[str, Counts] = {}
    for sign, totals in ((1, latest.counts), (-1, baseline.counts if baseline else {})):
        for model, counts in totals.items():
            name = names.get(model, model)
            left[name] = add_counts(left.get(name, NO_COUNTS), counts, sign)
    for model in dict.fromkeys([call.model for call in covered]):
        columns = zip(*[counts_of(call) for call in covered if call.model == model], strict=True)
        left[model] = add_counts(left.get(model, NO_COUNTS), map(sum, columns), -1)
    if left.keys() - names.values():
        # A gateway answers under another name than it was asked by. Only the sum can be compared.
        left = {"": tuple(sum(column) for column in zip(*left.values(), strict=True))}
    is_exact = True
    if any(counts[0] > 0 for counts in left.values()):
        since = baseline.at if baseline else latest.generation
        left, is_exact = _without_strays(left, history.strays(latest, since, covered))
    blank = Observation(
        key=0,
        variant=latest.generation,
        at=latest.at,
        runtime=latest.runtime,
        agent=latest.agent,
        session=session,
        turn=0,
        origin="unknown",
        kind="none",
        project=latest.project,
    )
    # The log gives a search to the call that asked for it, and the total to the model that ran it.
    searches = sum(latest.web_searches.values()) - sum(call.web_searches for call in covered)
    searches -= sum(baseline.web_searches.values()) if baseline else 0
    routes = {names[model]: route for model, route in latest.routes.items()}
    routes |= {call.model: (call.provider, call.region) for call in covered}
    searching = {names[model] for model in latest.web_searches}
    found = {}
    for model, counts in sorted(left.items(), key=lambda item: item[0] not in searching):
        if remainder := _remainder(replace(blank, model=model), counts, proved and apart):
            remainder.provider, remainder.region = routes.get(model, ("", ""))
            if remainder.kind == "remainder":
                remainder.web_searches, searches = max(searches, 0), 0
            found[f"remainder {session} {latest.generation} {model}"] = remainder
    # Nothing says what a killed launch did not list, or whether unproved strays were its own.
    if len(own) < len(listed) or not is_exact:
        gap = replace(blank, flags=quality.UNPROVED_REMAINDER)
        found[f"killed {session} {latest.generation}"] = gap
    return Unlisted(latest, own, found)


def _without_strays(
    left: dict[str, Counts], strays: Iterable[Strays]
) -> tuple[dict[str, Counts], bool]:
    """Subtract each group of strays that fits. Also returns whether the result is exact.

    A group that is larger than what is left cannot be a part of the total.
    """
    proved = True
    for group in strays:
        less = dict(left)
        for model, counts in group.counts.items():
            name = _name_among(left, model)
            less[name] = add_counts(less.get(name, NO_COUNTS), counts, -1)
        if all(_fits(counts) for name, counts in less.items() if counts != left.get(name)):
            left, proved = less, proved and group.proved
    return left, proved or not any(counts[0] for counts in left.values())


def _name_among(names: Iterable[str], model: str) -> str:
    """The name that stands for a model among a total's names. The name "" stands for any."""
    bare = _DECORATION.sub("", model)
    return next((name for name in names if _DECORATION.sub("", name) in (bare, "")), model)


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
    session: int, own: list[Observation], members: _Members, history: History
) -> tuple[Snapshot | None, list[Observation], bool]:
    """What a snapshot started from, the listed calls that it covers, and whether that is sure."""
    order = list(members)
    earlier = order[: order.index(session)]
    first, ancestors = members[session][0], history.ancestors_of(session)
    shared_until = members[order[0]][0].at if earlier else 0
    start = min((call.at for call in own if call.at > shared_until), default=first.at)
    sources = [source for source in earlier if not ancestors or source == ancestors[0]]
    carried = [
        snapshot for source in sources for snapshot in members[source] if snapshot.at <= start
    ]
    if carried:
        baseline = max(carried, key=lambda snapshot: snapshot.at)
        one_parent = len({snapshot.session for snapshot in carried}) == 1
        return baseline, [call for call in own if call.at > baseline.at], one_parent
    # A copy that is not marked as one may have been credited to a fork.
    related = {*ancestors, *(() if earlier else order[1:])}
    shared = [
        call
        for other in related
        for call in _listed(history.calls_of(other), first)
        if call.at <= (start if other in ancestors else first.at)
    ]
    return None, own + shared, not earlier


def _fits(counts: Counts) -> bool:
    input, cache_read, cache_write, output, _ = counts
    return min(cache_read, cache_write, output, input - cache_read - cache_write) >= 0


def _remainder(blank: Observation, counts: Counts, proved: bool) -> Observation | None:
    input, cache_read, cache_write, output, one_hour = counts
    if _fits(counts) and not input:
        return None  # no call; for a cut stream the total holds an output that was never sent
    if not (_fits(counts) and proved):
        return replace(blank, flags=quality.UNPROVED_REMAINDER)
    return replace(
        blank,
        kind="remainder",
        input=input,
        cache_read=cache_read,
        cache_write=cache_write,
        output=output,
        cache_write_1h=min(max(one_hour, 0), cache_write),
    )


def _listed(stored: list[Observation], snapshot: Snapshot) -> list[Observation]:
    """The calls of a snapshot's generation. A killed launch leaves calls from before it began."""
    return [call for call in stored if call.kind == "invocation" and call.at >= snapshot.generation]
