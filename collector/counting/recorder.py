"""`CallRecorder`: counts each observation once, and corrects the totals when one changes."""

from collections.abc import Iterable

from msgspec.structs import replace

from agentteam.collector.projects import Projects, ProjectTable
from agentteam.collector.state.launches import StoredLaunch
from agentteam.collector.state.notes import Note
from agentteam.collector.state.state import State
from agentteam.config.settings import Settings
from agentteam.core.clock import BUCKET, MINUTE, detail_horizon
from agentteam.core.home.switch import Switch
from agentteam.core.model import quality
from agentteam.core.model.blocks import Block
from agentteam.core.model.limit_reading import LimitReading
from agentteam.core.model.observation import (
    INHERITED,
    OVERFLOW_FLAGS,
    SENT,
    SHADOWED,
    UNCOUNTED,
    UNKNOWN_MODEL,
    Observation,
    Placement,
)
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.sessions import Lineage, Snapshot
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import USAGE, UsageLabels

from .detail_points import DetailPoints
from .launch_attribution import Claim, claim_on, placement_of
from .limit_points import store_readings, unstored_readings
from .merge import is_same_call, merged
from .total_points import PointAccumulator, label_of

PROJECTS = Note("projects", ProjectTable)


class _Names:
    """The Agents or models that have series of their own. Later names share an overflow."""

    def __init__(self, known: Iterable[str], limit: int) -> None:
        self.known, self._limit = {*known, ""}, limit
        self._labels = set(self.known)

    def admit(self, name: str) -> bool:
        """Give a name series of its own, unless the limit has been reached."""
        label = label_of(name)
        if label not in self._labels and len(self._labels) > self._limit:
            return False
        self._labels.add(label)
        self.known.add(name)
        return True


class CallRecorder:
    """Stores observations, attributes them to launches, and updates the points that they add to.

    Use it between `begin` and `close`, in one transaction. It caches the state, so make a new
    recorder after a rollback.
    """

    def __init__(self, state: State, settings: Settings, epoch: str, ctx: DecodeContext) -> None:
        self.state, self.inherited = state, state.inherited
        self.points, self.observations = state.points, state.observations
        self.launches = state.launches
        self.accumulator = PointAccumulator(self.points)
        self.detail_points = DetailPoints(self.accumulator, epoch)
        self.readings: list[LimitReading] = []  # `close` stores them
        self.projects = Projects(
            state.notes.get(PROJECTS) or ProjectTable(), settings.projects, ctx
        )
        series = list(map(UsageLabels._make, self.points.series_of(USAGE)))
        self._agents = _Names((labels.agent for labels in series), settings.limits.agents)
        models = (labels.model for labels in series if not labels.model.startswith(UNKNOWN_MODEL))
        self._models = _Names(models, settings.limits.models)
        self.begin(ctx, Switch(False, []))

    def begin(self, ctx: DecodeContext, switch: Switch) -> None:
        """Set the time and the switch for the next transaction."""
        self.ctx, self.switch, self.horizon = ctx, switch, detail_horizon(ctx.now)

    def keeps(self, at: int) -> bool:
        """Whether detail is kept for something that happened at this time."""
        return at >= self.horizon and self.switch.keeps(at)

    def offer(self, found: list[Observation]) -> None:
        """Count observations that were just read or sent, which may repeat stored calls."""
        store = self.observations
        known = store.index.for_many_lookups()
        # For an old call with no launch, `_place` only sets the project's name. That is most calls
        # of a first import, so the name is reused for calls of the same project and model.
        plain_before = 0 if self.launches.by_key or self.inherited else self.horizon
        plain: dict[tuple[int, str, str], str] = {}  # the name that `_place` gave
        for call in found:
            before = store.get(call.key) if call.key in known else None
            if before is not None and not is_same_call(before, call):
                call.key = self.variant_key(call)
                before = store.get(call.key)
            if before is not None:
                self.revise(before, merged(before, call), fresh=True)
                continue
            names = call.project, call.agent, call.model
            if names in plain and call.at < plain_before and not (call.detail or call.named):
                call.agent = plain[names]
            else:
                self._place(call, True, None)
                if call.project == names[0] and not (call.named or call.flags & OVERFLOW_FLAGS):
                    plain[names] = call.agent
            self._count(call, 1)
            store.add(call)

    def variant_key(self, call: Observation) -> int:
        """The key of a call whose own key is taken by a different call."""
        return self.ctx.hash(f"{call.key} {call.variant}")

    def offer_sessions(self, lineages: Iterable[Lineage], snapshots: Iterable[Snapshot]) -> None:
        """Store what a log says about whole sessions."""
        for lineage in lineages:
            self.state.lineages.add(lineage)
            self.observations.changed_sessions.add(lineage.session)
        for snapshot in snapshots:
            self.state.snapshots.add(snapshot)
            self.observations.changed_sessions.add(snapshot.session)

    def revise(self, before: Observation, after: Observation, *, fresh: bool = False) -> None:
        """Replace a stored call, and correct every point that it was a part of.

        `after` must be a copy, since `before` is needed to subtract the earlier figures. Pass
        `fresh` when the call was just read: only then may it gain detail.
        """
        self._place(after, fresh, before)
        if after == before:
            return
        self._count(before, -1)
        self._count(after, 1)
        if after.key == before.key:
            self.observations.replace(after)
        else:
            self.observations.remove(before.key)
            self.observations.add(after)

    def withdraw(self, call: Observation) -> None:
        """Take a stored call out of every point, and forget it."""
        self._count(call, -1)
        self.observations.remove(call.key)

    def reattribute(self, sessions: Iterable[int], turns: Iterable[int]) -> None:
        """Attribute the recent calls of these sessions and turns again, after a launch's event."""
        for session in {*sessions, *self.launches.sessions_with(turns)}:
            self.observations.changed_sessions.add(session)
            for call in self.observations.of_session(session):
                if call.at >= self.horizon:
                    self.revise(call, replace(call))

    def note_first_call(self, launch: StoredLaunch, at: int, held: Iterable[Block] | None) -> None:
        """Take a Run's build from the blocks that its first root call held, if those are known."""
        build = None if held is None else [b for b in held if b.kind == "controllable"]
        if launch.build_at is None or (at <= launch.build_at and build != launch.build):
            if (launch.build_at or 0) >= self.horizon:
                self.detail_points.count_build(launch, -1)
            launch.build_at, launch.build = at, build
            self.detail_points.count_build(launch, 1)

    def is_inherited(self, call: Observation) -> bool:
        """Whether the totals that were taken over from the TSDB already stand for a call."""
        offset = call.at % BUCKET
        return offset <= self.inherited.get((call.runtime, call.at - offset), -1)

    def close(self) -> list[Point]:
        """Save everything, within the caller's transaction. Returns the revised points."""
        if self.projects.history_is_stale:
            self._rename_projects()
        if self.projects.changed:
            self.state.notes.set(PROJECTS, self.projects.table)
            self.projects.changed = False
        for launch in self.launches.changed.values():
            at = min(launch.seen, self.ctx.now)
            if launch.published and self.keeps(at):
                self.detail_points.publish(launch, at)
            elif launch.published >= self.horizon:
                self.detail_points.publish(launch, launch.published)
        store_readings(self.accumulator, unstored_readings(self.points, self.readings))
        self.readings = []
        self.launches.save()
        self.observations.save()
        return self.accumulator.settle()

    def _rename_projects(self) -> None:
        """Move every stored call to its project's current name."""
        self.observations.save()
        for session in self.observations.sessions():
            for call in self.observations.of_session(session):
                if self.projects.name_of(call) != call.agent:
                    self.revise(call, replace(call))
            self.observations.save()
        self.projects.note_history_renamed()

    def _place(self, call: Observation, fresh: bool, before: Observation | None) -> None:
        """Fill in what the collector, not the log, knows about a call."""
        launches, claim = self.launches, None
        if launches.by_key:
            claim = claim_on(call, launches)
            if claim.launch is not None:
                call.named = claim.launch.agent
                if claim.launch.sends_usage and not call.flags & SENT:
                    call.flags |= SHADOWED
            elif claim.ambiguous:
                call.named = ""
        self.projects.apply(call, before)
        agent = call.named or call.agent
        if before is not None and (agent, call.model) != (
            before.named or before.agent,
            before.model,
        ):
            call.flags &= ~OVERFLOW_FLAGS
        if agent not in self._agents.known and not self._agents.admit(agent):
            call.flags |= quality.AGENT_OVERFLOW
        if call.model not in self._models.known and not self._models.admit(call.model):
            call.flags |= quality.MODEL_OVERFLOW
        if self.inherited and before is None and self.is_inherited(call):
            call.flags |= INHERITED
        if call.at >= self.horizon:
            self._place_detail(call, claim or Claim(), fresh, before)
        elif call.detail or call.placement:
            call.detail = call.placement = None

    def _place_detail(
        self, call: Observation, claim: Claim, fresh: bool, before: Observation | None
    ) -> None:
        launch, earlier = claim.launch, call.placement
        if call.turn and not call.flags & SENT:
            self.launches.new_turns[call.turn, call.session] = call.at
        if launch is not None:
            self.launches.touch(launch, call.at)
        if earlier is None and not (fresh and self.switch.keeps(call.at)):
            call.detail = None
            if launch is not None and call.kind != "none" and not self.switch.keeps(call.at):
                launch.partial = True
            return
        placement = call.placement = placement_of(call, claim, self.launches)
        placement.format = 2
        if launch is None or call.flags & UNCOUNTED:
            return
        if not launch.published:
            self.detail_points.publish(launch, min(call.at, self.ctx.now))
        if call.kind == "none":
            return
        placement.slot = self._slot(launch, call, earlier, before)
        if call.origin == "root" and not call.flags & SENT:
            detail = placement.detail or call.detail
            self.note_first_call(
                launch, call.at, detail.held if detail and detail.complete else None
            )

    @staticmethod
    def _slot(
        launch: StoredLaunch,
        call: Observation,
        earlier: Placement | None,
        before: Observation | None,
    ) -> int:
        """A call's ordinal among its Run's calls in one minute. A revised call keeps its own."""
        minute = call.at // MINUTE
        stays = before is not None and before.at // MINUTE == minute
        if stays and earlier is not None and earlier.run == launch.key and earlier.slot:
            return earlier.slot
        launch.slots[minute] = launch.slots.get(minute, 0) + 1
        return launch.slots[minute]

    def _count(self, call: Observation, sign: int) -> None:
        flags = call.flags
        if flags & UNCOUNTED:
            return
        if not flags & INHERITED and (call.kind != "none" or flags & quality.ANY_GAP):
            self.accumulator.count(call, sign)
        if call.placement is not None and call.at >= self.horizon:
            self.detail_points.count(call, call.placement, sign)
