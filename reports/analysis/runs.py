"""Builds the rows of an analysis: each Run, each session, and a Run's calls."""

from typing import cast

from agentteam.core.clock import bucket_of, iso
from agentteam.core.model.blocks import Block
from agentteam.core.model.observation import Origin
from agentteam.core.model.quality import Flag
from agentteam.queries.detail import Activity, LaunchRecord
from agentteam.reports.comparison.fingerprints import CONTROL_FACTS, RunSample
from agentteam.reports.flags import flags_of_gap

from .bounds import lower_bounds, mark
from .flags import gap_flags, measure_flags, unread_flags
from .grouping import Calls, Owner, root_cost, shares
from .ledger import ContextUse
from .model import Call, Gauge, Run, Session, SideUsage
from .refs import Refs

_SESSION_LEDGER_ROWS = 100


def run_of(launch: LaunchRecord, owner: Owner, active: bool | None, refs: Refs) -> Run:
    """Build a Run's row. `mark_bounds` completes the row once its flags are known."""
    return Run(
        **Calls(owner.root).measures(),
        run_ref=refs.of("run", launch.run),
        agent_ref=refs.of("agent", launch.agent),
        agent=launch.agent,
        runtime=launch.runtime,
        versions=[version for version in _versions(launch, owner) if version],
        models=owner.models(),
        started_at=iso(launch.started),
        active_at_snapshot=active,
        context=ContextUse([owner]).sizes(),
        side_usage=_side_usage(owner),
        cost_usd=root_cost([owner]).usd,
        gauge=launch.gauge and Gauge(used=launch.gauge[0], size=launch.gauge[1]),
    )


def session_of(label: str, owner: Owner, refs: Refs, scope_flags: list[Flag]) -> Session:
    """Build the row of a session that no launch claims."""
    first = min(owner.root or owner.activity, key=lambda activity: activity.at)
    started = min(activity.at for activity in owner.activity)
    if owner.first_call_at is not None and bucket_of(owner.first_call_at) <= started:
        started = owner.first_call_at
    context = ContextUse([owner])
    session = Session(
        **Calls(owner.root).measures(),
        session_ref=refs.of("session", label),
        agent_ref=refs.of("agent", first.agent),
        agent=first.agent,
        runtime=first.runtime,
        models=owner.models(),
        first_bucket_at=iso(first.at),
        started_at=iso(started),
        context=context.sizes(),
        side_usage=_side_usage(owner),
        cost_usd=root_cost([owner]).usd,
        ledger=context.ledger(_SESSION_LEDGER_ROWS),
    )
    mark_bounds(session, owner, [*gap_flags(owner), *measure_flags([owner])], scope_flags)
    return session


def mark_bounds(
    row: Run | Session, owner: Owner, own_flags: list[Flag], scope_flags: list[Flag]
) -> None:
    """Fill in which figures of a Run or session are lower bounds."""
    short = lower_bounds([*own_flags, *unread_flags(scope_flags, row.runtime)])
    mark(row, short, {"costUsd": root_cost([owner])}, row.context)


def _side_usage(owner: Owner) -> list[SideUsage]:
    """List the owner's calls that are not root calls, by origin."""
    gaps, found = owner.gaps(), []
    for share in shares((calls.origin, calls.input, calls.output) for calls in owner.activity):
        cost = owner.costs[share.reason]
        side = SideUsage(
            reason=share.reason, input=share.input, output=share.output, cost_usd=cost.usd
        )
        codes = (code for origin, code in gaps if origin == share.reason)
        short = lower_bounds(flag for code in codes for flag in flags_of_gap(code, 1, {}))
        mark(side, short, {"costUsd": cost})
        found.append(side)
    return found


def calls_of(activity: list[Activity]) -> list[Call]:
    """List a Run's calls in order, marking the root calls that missed the cache."""
    calls, previous = [], None
    for call in activity:
        read = call.cache_read if call.cache in ("both", "read") else None
        miss = None
        if call.origin == "root":
            if read is not None and previous is not None:
                miss = read < min(previous, call.input) / 2 and not call.after_compaction
            previous = call.input
        calls.append(
            Call(
                at=iso(call.at),
                origin=cast(Origin, call.origin),
                model=call.model or None,
                input=call.input,
                cache_read=read,
                output=call.output,
                after_compaction=call.after_compaction,
                cache_miss=miss,
            )
        )
    return calls


def sample_of(launch: LaunchRecord, owner: Owner, root_complete: bool) -> RunSample:
    """Gather what a comparison must know about a Run to say whether it was controlled."""
    build = [
        Block(id, "controllable", 0, content, declared=fact == "declared_build")
        for fact in ("build", "declared_build")
        for id, content in sorted({noted.block for noted in owner.facts if noted.fact == fact})
        if id
    ]
    return RunSample(
        launch=launch.run,
        runtime=launch.runtime,
        versions=_versions(launch, owner),
        models=sorted({call.model for call in owner.root}),
        tasks=sorted(owner.values("task")),
        build=build if "" in owner.values("build") else None,
        declared_build=launch.build or None,
        root_complete=root_complete,
        facts={fact: list(owner.values(fact)) for fact in CONTROL_FACTS},
    )


def _versions(launch: LaunchRecord, owner: Owner) -> list[str]:
    return [launch.version] if launch.version else sorted({call.version for call in owner.root})
