"""Calls with no id that a fork repeats from its parent (Codex's older `token_count` events).

Equal numbers alone prove nothing, since siblings can make identical calls. A call is a replay
only if the parent had reached the same running total with it before the fork was made.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from agentteam.collector.state.database import as_list
from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, OWN, REPLAYED, Observation
from agentteam.runtimes.logs.adapter import Lineage

from .recorder import CallRecorder


def store_lineages(recorder: CallRecorder, lineages: Iterable[Lineage]) -> None:
    for each in lineages:
        row = each.session, each.parent, each.replays_by
        recorder.db.execute("REPLACE INTO lineages VALUES (?, ?, ?)", row)
        recorder.observations.changed_sessions.add(each.session)


def ancestors_of(recorder: CallRecorder, session: int) -> list[int]:
    """Its parent first."""
    line = [session]
    query = "SELECT parent FROM lineages WHERE session = ?"
    while (row := recorder.db.execute(query, (line[-1],)).fetchone()) and row[0] not in line:
        line.append(row[0])
    return line[1:]


def settle_forks(recorder: CallRecorder) -> None:
    """A change also reaches the forks of a fork whose own log was never seen."""
    parents = recorder.db.execute(
        "WITH RECURSIVE changed AS (SELECT value FROM json_each(?)"
        " UNION SELECT session FROM lineages JOIN changed ON parent = value"
        " WHERE NOT EXISTS (SELECT 1 FROM pages WHERE pages.session = lineages.session))"
        " SELECT DISTINCT parent FROM lineages"
        " WHERE replays_by AND (session IN changed OR parent IN changed)",
        (as_list(list(recorder.observations.changed_sessions)),),
    ).fetchall()
    for (parent,) in parents:
        _settle(recorder, parent)


def _settle(recorder: CallRecorder, parent: int) -> None:
    query = "SELECT session, replays_by FROM lineages WHERE parent = ? AND replays_by ORDER BY 2, 1"
    originals = recorder.observations.of_session(parent)
    older = (recorder.observations.of_session(each) for each in ancestors_of(recorder, parent))
    known = originals or next(filter(None, older), [])
    made_at = {each.variant: each.at for each in sorted(known, key=lambda each: -each.at)}
    # With the parent gone, or cut short, the earliest fork's copy of a call counts for it.
    copied: set[int] = set()
    for session, forked_at in recorder.db.execute(query, (parent,)).fetchall():
        kept = set()
        for each in recorder.observations.of_session(session):
            if each.kind not in ("call", "sum") or each.flags & OWN:
                continue
            original = made_at.get(each.variant)
            unsure = not originals and not each.flags & COPY
            may_be_copy = unsure or bool(each.flags & COPY)
            replayed = original is not None and (original <= forked_at or may_be_copy)
            if may_be_copy:
                replayed |= each.variant in copied
                kept.add(each.variant)
            _set_flags(recorder, each, REPLAYED * replayed | quality.UNMARKED_FORK * unsure)
        copied |= kept


def _set_flags(recorder: CallRecorder, each: Observation, flags: int) -> None:
    flags |= each.flags & ~(REPLAYED | quality.UNMARKED_FORK)
    if flags != each.flags:
        recorder.revise(each, replace(each, flags=flags))
