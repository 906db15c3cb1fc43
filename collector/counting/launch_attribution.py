"""Attributes a call to the launch that claims its turn. A call's time never decides that."""

from typing import NamedTuple

from msgspec.structs import replace

from agentteam.collector.state.launches import Launches, StoredLaunch
from agentteam.core.model.blocks import TASK, Block
from agentteam.core.model.observation import COPY, SENT, Detail, Observation, Placement


class Claim(NamedTuple):
    """The launch that claims a call, or that several do."""

    launch: StoredLaunch | None = None
    ambiguous: bool = False


_UNCLAIMED = Claim()


def claim_on(call: Observation, launches: Launches) -> Claim:
    """Return which launch, if any, claims a call."""
    if call.flags & SENT:  # an event names its launch outright
        return Claim(launches.by_key.get(call.turn))
    if (tie := launches.ties.get(call.turn)) is None or call.flags & COPY:
        return _UNCLAIMED
    if tie.rival is not None:
        return Claim(ambiguous=True)
    return Claim(launches.by_key.get(tie.launch))


def placement_of(call: Observation, claim: Claim, launches: Launches) -> Placement:
    """Decide the Run under which a call's detail is written."""
    if claim.launch is not None:
        return Placement(claim.launch.key, "launch", (), _detail_in(claim.launch, call, launches))
    suspects: tuple[int, ...] = ()
    if call.origin == "root" and not call.flags & COPY:
        # Time decides only that a Run may be incomplete, never what belongs to it.
        suspects = tuple(
            launch.key
            for launch in launches.by_session.get(call.session, ())
            if launch.started <= call.at <= (launch.ended or call.at) and not launch.sends_usage
        )
    return Placement(0, "ambiguous" if claim.ambiguous else "none", suspects)


def _detail_in(launch: StoredLaunch, call: Observation, launches: Launches) -> Detail | None:
    """The log's detail with what its launch knows besides, or None if that is nothing."""
    if call.flags & SENT or call.origin != "root" or call.kind == "none":
        return None
    detail = logged = call.detail or Detail()
    if launches.ties[call.turn].has_blocks:
        carried = launches.carried(call.turn)
        held, entered = carried.held + detail.held, carried.entered + detail.entered
        detail = replace(detail, held=held, entered=entered, complete=True)
    declared = launch.blocks_at(call.at)
    if launch.sends_task:
        held = _without_task(detail.held) + tuple(b for b in declared if b.id == TASK)
        detail = replace(detail, held=held, entered=_without_task(detail.entered), tasks=())
    if any(block.declared for _, block in launch.declared):
        entered = tuple(block for block in detail.entered if block.kind == "conversation")
        detail = replace(detail, held=declared, entered=entered, used=(), complete=True)
    return None if detail is logged else detail


def _without_task(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    return tuple(block for block in blocks if block.id != TASK)
