"""Whose usage an observation is. Only a launch's own claim ties it; time never does."""

from typing import NamedTuple

from msgspec.structs import replace

from agentteam.collector.state.launches import Launches, StoredLaunch
from agentteam.core.model.blocks import TASK, Block
from agentteam.core.model.observation import COPY, SENT, Detail, Observation, Placement


class Claim(NamedTuple):
    launch: StoredLaunch | None = None
    ambiguous: bool = False


_UNCLAIMED = Claim()


def claim_on(each: Observation, launches: Launches) -> Claim:
    if each.flags & SENT:  # an event names its launch outright
        return Claim(launches.by_key.get(each.turn))
    if (tie := launches.ties.get(each.turn)) is None or each.flags & COPY:
        return _UNCLAIMED
    if tie.rival is not None:
        return Claim(ambiguous=True)
    return Claim(launches.by_key.get(tie.launch))


def placement_of(each: Observation, claim: Claim, launches: Launches) -> Placement:
    if claim.launch is not None:
        return Placement(claim.launch.key, "launch", (), _detail_in(claim.launch, each, launches))
    suspects: tuple[int, ...] = ()
    if each.origin == "root" and not each.flags & COPY:
        # Time decides only that a Run may be incomplete, never what belongs to it.
        suspects = tuple(
            launch.key
            for launch in launches.by_session.get(each.session, ())
            if launch.started <= each.at <= (launch.ended or each.at) and not launch.sends_usage
        )
    return Placement(0, "ambiguous" if claim.ambiguous else "none", suspects)


def _detail_in(launch: StoredLaunch, each: Observation, launches: Launches) -> Detail | None:
    """The log's detail with what its launch knows besides, or None if that is nothing."""
    if each.flags & SENT or each.origin != "root" or each.kind == "none":
        return None
    detail = logged = each.detail or Detail()
    if launches.ties[each.turn].has_blocks:
        carried = launches.carried(each.turn)
        held, entered = carried.held + detail.held, carried.entered + detail.entered
        detail = replace(detail, held=held, entered=entered, complete=True)
    declared = launch.blocks_at(each.at)
    if launch.sends_task:
        held = _without_task(detail.held) + tuple(b for b in declared if b.id == TASK)
        detail = replace(detail, held=held, entered=_without_task(detail.entered), tasks=())
    if any(block.declared for _, block in launch.declared):
        entered = tuple(block for block in detail.entered if block.kind == "conversation")
        detail = replace(detail, held=declared, entered=entered, used=(), complete=True)
    return None if detail is logged else detail


def _without_task(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    return tuple(block for block in blocks if block.id != TASK)
