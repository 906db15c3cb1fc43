"""Where every observation is entered: counted once, revised, attributed and taken back."""

import sqlite3
from collections.abc import Iterable

from msgspec.structs import replace

from agentteam.collector.state.database import as_list
from agentteam.collector.state.launches import Launches, StoredLaunch
from agentteam.collector.state.observations import Observations
from agentteam.config.settings import Settings
from agentteam.core.clock import BUCKET, MINUTE, detail_horizon
from agentteam.core.home.switch import Switch
from agentteam.core.model import quality
from agentteam.core.model.blocks import Block
from agentteam.core.model.observation import (
    INHERITED,
    SENT,
    SHADOWED,
    UNCOUNTED,
    Observation,
    Placement,
)
from agentteam.runtimes.logs.adapter import DecodeContext
from agentteam.tsdb.point_table import PointTable
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import USAGE, UsageLabels

from .detail_points import DetailPoints
from .launch_attribution import Claim, claim_on, placement_of
from .merge import is_same_call, merged
from .total_points import PointAccumulator, label_of


class _Names:
    """The Agents or models that have series of their own. Later ones share an overflow."""

    def __init__(self, known: Iterable[str], limit: int) -> None:
        self.known, self._limit = {*known, ""}, limit
        self._labels = set(self.known)

    def admit(self, name: str) -> bool:
        label = label_of(name)
        if label not in self._labels and len(self._labels) > self._limit:
            return False
        self._labels.add(label)
        self.known.add(name)
        return True


class CallRecorder:
    """Holds caches of the state, so it is made anew after a rollback."""

    ctx: DecodeContext
    switch: Switch
    horizon: int

    def __init__(self, db: sqlite3.Connection, settings: Settings, epoch: str) -> None:
        self.db = db
        self.points = PointTable(db)
        self.accumulator = PointAccumulator(self.points)
        self.detail_points = DetailPoints(self.accumulator, epoch)
        self.observations = Observations(db)
        self.launches = Launches(db)
        rows = db.execute("SELECT runtime, bucket, last FROM inherited")
        self.inherited: dict[tuple[str, int], int] = {
            (runtime, bucket): last for runtime, bucket, last in rows
        }
        series = list(map(UsageLabels._make, self.points.series_of(USAGE)))
        self._agents = _Names((each.agent for each in series), settings.limits.agents)
        models = (each.model for each in series if not each.model.startswith("unknown/"))
        self._models = _Names(models, settings.limits.models)
        self._turns: dict[tuple[int, int], int] = {}

    def begin(self, ctx: DecodeContext, switch: Switch) -> None:
        self.ctx, self.switch, self.horizon = ctx, switch, detail_horizon(ctx.now)

    def keeps(self, at: int) -> bool:
        return at >= self.horizon and self.switch.keeps(at)

    def offer(self, found: list[Observation]) -> None:
        """Enter what was just read or sent, which may repeat or revise what is known."""
        store = self.observations
        known = store.index
        for each in found:
            before = store.get(each.key) if each.key in known else None
            if before is not None and not is_same_call(before, each):
                each.key = self.ctx.hash(f"{each.key} {each.variant}")
                before = store.get(each.key)
            if before is None:
                self._place(each, True, None)
                self._count(each, 1)
                store.add(each)
            else:
                self.revise(before, merged(before, each), fresh=True)

    def revise(self, before: Observation, after: Observation, *, fresh: bool = False) -> None:
        """Put `after`, a new object, in the place of `before`. If `fresh`, it may gain detail."""
        self._place(after, fresh, before)
        if after != before:
            self._count(before, -1)
            self._count(after, 1)
            self.observations.replace(after)

    def reattribute(self, sessions: Iterable[int], turns: Iterable[int]) -> None:
        """A launch has said more, so its sessions and turns may belong elsewhere."""
        self._save_turns()
        query = "SELECT session FROM turns WHERE turn IN (SELECT value FROM json_each(?))"
        holding = (session for (session,) in self.db.execute(query, (as_list(list(turns)),)))
        for session in {*sessions, *holding}:
            self.observations.changed_sessions.add(session)
            for each in self.observations.of_session(session):
                if each.at >= self.horizon:
                    self.revise(each, replace(each))

    def note_first_call(self, launch: StoredLaunch, at: int, held: Iterable[Block] | None) -> None:
        """A Run's build is what its first root call held; None if that is not known."""
        build = None if held is None else [b for b in held if b.kind == "controllable"]
        if launch.build_at is None or (at <= launch.build_at and build != launch.build):
            if (launch.build_at or 0) >= self.horizon:
                self.detail_points.count_build(launch, -1)
            launch.build_at, launch.build = at, build
            self.detail_points.count_build(launch, 1)

    def close(self) -> list[Point]:
        """Save everything, within the caller's transaction. Returns the revised points."""
        for launch in self.launches.changed.values():
            at = min(launch.seen, self.ctx.now)
            if launch.published and self.keeps(at):
                self.detail_points.publish(launch, at)
            elif launch.published >= self.horizon:
                self.detail_points.publish(launch, launch.published)
        self.launches.save()
        self.observations.save()
        self._save_turns()
        return self.accumulator.settle()

    def _place(self, each: Observation, fresh: bool, before: Observation | None) -> None:
        """Fill in what the collector, not the log, knows about an observation."""
        launches, claim = self.launches, None
        if launches.by_key:
            claim = claim_on(each, launches)
            if claim.launch is not None:
                each.named = claim.launch.agent
                if claim.launch.sends_usage and not each.flags & SENT:
                    each.flags |= SHADOWED
            elif claim.ambiguous:
                each.named = ""
        agent = each.named or each.agent
        if before is not None and (agent, each.model) != (
            before.named or before.agent,
            before.model,
        ):
            each.flags &= ~(quality.AGENT_OVERFLOW | quality.MODEL_OVERFLOW)
        if agent not in self._agents.known and not self._agents.admit(agent):
            each.flags |= quality.AGENT_OVERFLOW
        if each.model not in self._models.known and not self._models.admit(each.model):
            each.flags |= quality.MODEL_OVERFLOW
        if self.inherited and before is None and self.is_inherited(each):
            each.flags |= INHERITED
        if each.at >= self.horizon:
            self._place_detail(each, claim or Claim(), fresh, before)
        elif each.detail or each.placement:
            each.detail = each.placement = None

    def _place_detail(
        self, each: Observation, claim: Claim, fresh: bool, before: Observation | None
    ) -> None:
        launch, earlier = claim.launch, each.placement
        if each.turn and not each.flags & SENT:
            self._turns[each.turn, each.session] = each.at
        if launch is not None:
            self.launches.touch(launch, each.at)
        if earlier is None and not (fresh and self.switch.keeps(each.at)):
            each.detail = None
            if launch is not None and each.kind != "none" and not self.switch.keeps(each.at):
                launch.partial = True
            return
        placement = each.placement = placement_of(each, claim, self.launches)
        placement.format = 2
        if launch is None or each.flags & UNCOUNTED:
            return
        if not launch.published:
            self.detail_points.publish(launch, min(each.at, self.ctx.now))
        if each.kind == "none":
            return
        placement.slot = self._slot(launch, each, earlier, before)
        if each.origin == "root" and not each.flags & SENT:
            detail = placement.detail or each.detail
            self.note_first_call(
                launch, each.at, detail.held if detail and detail.complete else None
            )

    @staticmethod
    def _slot(
        launch: StoredLaunch,
        each: Observation,
        earlier: Placement | None,
        before: Observation | None,
    ) -> int:
        minute = each.at // MINUTE
        stays = before is not None and before.at // MINUTE == minute
        if stays and earlier is not None and earlier.run == launch.key and earlier.slot:
            return earlier.slot
        launch.slots[minute] = launch.slots.get(minute, 0) + 1
        return launch.slots[minute]

    def is_inherited(self, each: Observation) -> bool:
        offset = each.at % BUCKET
        return offset <= self.inherited.get((each.runtime, each.at - offset), -1)

    def _count(self, each: Observation, sign: int) -> None:
        flags = each.flags
        if flags & UNCOUNTED:
            return
        if not flags & INHERITED and (each.kind != "none" or flags & quality.ANY_GAP):
            self.accumulator.count(each, sign)
        if each.placement is not None and each.at >= self.horizon:
            self.detail_points.count(each, each.placement, sign)

    def _save_turns(self) -> None:
        rows = ((turn, session, at) for (turn, session), at in self._turns.items())
        self.db.executemany("REPLACE INTO turns VALUES (?, ?, ?)", rows)
        self._turns = {}
