"""The Runs and sessions of a report, each with the flags that concern it."""

from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from agentteam.core.clock import iso
from agentteam.core.model.blocks import Block
from agentteam.core.model.observation import Origin
from agentteam.core.model.quality import GAPS_BY_CODE, Flag
from agentteam.queries.detail import Activity, LaunchRecord
from agentteam.reports.analysis.model import Call, Gauge, Run, Session
from agentteam.reports.comparison.fingerprints import RunSample
from agentteam.reports.flags import also_for, flags_of_gap

from .grouping import Calls, Owner
from .ledger import ContextUse
from .refs import Refs

_SESSION_LEDGER_ROWS = 100
# Those that are missing, beside the input, where there is no root call.
MEASURES = ("uncachedInput", "cacheRead", "output", "invocations", "averageInputPerInvocation")


def run_of(launch: LaunchRecord, owner: Owner, active: bool | None, refs: Refs) -> Run:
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
        side_usage=owner.side_usage(),
        gauge=launch.gauge and Gauge(used=launch.gauge[0], size=launch.gauge[1]),
    )


def session_of(label: str, owner: Owner, refs: Refs) -> Session:
    first, context = min(owner.root or owner.activity, key=lambda a: a.at), ContextUse([owner])
    return Session(
        **Calls(owner.root).measures(),
        session_ref=refs.of("session", label),
        agent_ref=refs.of("agent", first.agent),
        agent=first.agent,
        runtime=first.runtime,
        models=owner.models(),
        first_bucket_at=iso(first.at),
        context=context.sizes(),
        side_usage=owner.side_usage(),
        ledger=context.ledger(_SESSION_LEDGER_ROWS),
    )


def calls_of(activity: list[Activity]) -> list[Call]:
    calls, previous = [], None
    for each in activity:
        read = each.cache_read if each.cache in ("both", "read") else None
        miss = None
        if each.origin == "root":
            if read is not None and previous is not None:
                miss = read < min(previous, each.input) / 2 and not each.after_compaction
            previous = each.input
        calls.append(
            Call(
                at=iso(each.at),
                origin=cast(Origin, each.origin),
                model=each.model or None,
                input=each.input,
                cache_read=read,
                output=each.output,
                after_compaction=each.after_compaction,
                cache_miss=miss,
            )
        )
    return calls


def sample_of(launch: LaunchRecord, owner: Owner, root_complete: bool) -> RunSample:
    build = [
        Block(id, "controllable", 0, content, declared=fact == "declared_build")
        for fact in ("build", "declared_build")
        for id, _, content in (value.rpartition(" ") for value in sorted(owner.values(fact)))
        if id
    ]
    return RunSample(
        launch=launch.run,
        runtime=launch.runtime,
        versions=_versions(launch, owner),
        models=sorted({each.model for each in owner.root}),
        tasks=sorted(owner.values("task")),
        build=build if "" in owner.values("build") else None,
        declared_build=launch.build or None,
        root_complete=root_complete,
    )


def _versions(launch: LaunchRecord, owner: Owner) -> list[str]:
    return [launch.version] if launch.version else sorted({each.version for each in owner.root})


def run_flags(run: Run, launch: LaunchRecord, owner: Owner, start: int, horizon: int) -> list[Flag]:
    found = [*_incompleteness(run, launch, owner, horizon), *measure_flags([owner])]
    if not run.observations:
        if (run.active_at_snapshot and not run.gauge) or launch.started < start:
            cause = Flag("no_data", "input", "It has no root call in this range.", "no_calls")
        else:
            reason = "No usage is tied to this launch: it made no call, or wrote no log."
            advice = "Leave the runtime's session log on, or send its usage as events."
            cause = Flag("unsupported", "input", reason, "no_log", advice)
        found += also_for(cause, ["input", *MEASURES])
    if run.active_at_snapshot is None:
        reason = "The launch named no process and has sent no exit, so it may or may not be active."
        advice = "Send `pid` with the launch, or an `exit` event."
        found.append(Flag("unsupported", "activeAtSnapshot", reason, "unknown_liveness", advice))
    if any(not each.model for each in owner.root):
        reason = "Some of its calls do not name their exact model."
        found.append(
            Flag("limited" if run.models else "unsupported", "models", reason, "unknown_model")
        )
    return [replace(flag, run_ref=run.run_ref, runtime=run.runtime) for flag in found]


def _incompleteness(run: Run, launch: LaunchRecord, owner: Owner, horizon: int) -> Iterator[Flag]:
    for value, times in sorted(owner.values("gap").items()):
        origin, _, code = value.partition(" ")
        if origin == "root":
            yield from flags_of_gap(code, times, {})
        elif code in GAPS_BY_CODE and "input" in GAPS_BY_CODE[code].fields:
            yield next(flags_of_gap(code, times, {"input": "sideUsage"}))
    if untied := owner.values("untied").total():
        reason = "Its session has calls that no single launch claims; they are unattributed."
        advice = "A turn that is still running is tied when it ends; an aborted one may never be."
        yield Flag("limited", "input", reason, "untied_turns", advice, untied)
    if launch.partial:
        reason = "Detailed collection was off for a part of this launch."
        yield Flag("limited", "input", reason, "partly_off")
    if launch.started < horizon:
        yield Flag("limited", "input", "Its start is more than seven days old.", "partly_expired")


def measure_flags(owners: list[Owner]) -> Iterator[Flag]:
    """Why a measure of these Runs or sessions, taken together, is missing or a lower bound."""
    calls, context = Calls(each for owner in owners for each in owner.root), ContextUse(owners)
    if calls.lacks_ids:
        reason = "Some usage has no call id, so the calls cannot be counted or averaged."
        advice = "Update the runtime, or send `invocation` with each usage event."
        for field in ("invocations", "averageInputPerInvocation"):
            yield Flag("unsupported", field, reason, "no_call_id", advice)
    if calls.with_cache < calls.observations:
        reason = "Some records do not report cache reads; the figure leaves those out."
        for field in ("cacheRead", "uncachedInput"):
            yield Flag(
                "limited" if calls.with_cache else "unsupported",
                field,
                reason,
                "unreported_cache_read",
            )
    advice = "Update the runtime, start it with `agentteam token run`, or declare its blocks."
    if state := context.sizes_state:
        reason = "Not every context block is in the log."
        for field in ("compiled", "controllable", "requiredPayload"):
            yield Flag(state, field, reason, "unknown_blocks", advice)
    if state := context.exposure_state:
        reason = "For some calls it is not known which blocks they carried."
        yield Flag(state, "controllableExposure", reason, "unknown_exposure", advice)
