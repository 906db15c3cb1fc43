"""What one observation, or one launch, adds to the seven-day detail series."""

from collections.abc import Mapping

from agentteam.collector.state.launches import StoredLaunch
from agentteam.core.clock import BUCKET, MINUTE, bucket_of
from agentteam.core.model.bands import band_of
from agentteam.core.model.blocks import Block
from agentteam.core.model.observation import SENT, Detail, Observation, Placement
from agentteam.tsdb.schema import ACTIVITY, BLOCK, CALL, FACT, LAUNCH, SPEND

from .total_points import (
    NO_HOST,
    PointAccumulator,
    agent_label,
    cache_label,
    cost_label,
    gap_codes,
    label_of,
    model_label,
)

_NO_DETAIL = Detail()
_Owner = tuple[str, ...]


class DetailPoints:
    """Turns observations and launches into changes of the detail series."""

    def __init__(self, accumulator: PointAccumulator, epoch: str) -> None:
        self._accumulator, self._epoch = accumulator, epoch

    def count(self, call: Observation, placement: Placement, sign: int) -> None:
        """Add an observation to the detail, or with a sign of -1 take it back."""
        accumulator, at = self._accumulator, call.at
        detail = placement.detail or call.detail or _NO_DETAIL
        agent = agent_label(call)
        session = detail.root_session or call.session
        owner = self._owner(agent, call.runtime, placement.run, 0 if call.flags & SENT else session)
        for code in gap_codes(call.flags):
            accumulator.add(FACT, (*owner, "gap", f"{call.origin} {code}"), at, (sign,))
        for run in placement.suspects:
            accumulator.add(FACT, (*self._owner("", call.runtime, run), "untied", ""), at, (sign,))
        if placement.run:
            for task in detail.tasks:
                accumulator.add(FACT, (*owner, "task", task), at, (sign,))
        single = call.kind == "invocation" or (call.kind == "call" and placement.format > 1)
        exposed = single and call.origin == "root"
        self._count_blocks(owner, at, detail, exposed, sign)
        if call.kind == "none":
            return
        labels = (
            *owner,
            call.origin,
            model_label(call),
            label_of(detail.version),
            call.kind,
            cache_label(call.cache_read is None, call.cache_write is None),
            placement.tie,
        )
        values = (
            call.input,
            call.cache_read or 0,
            call.cache_write or 0,
            call.output,
            1,
            exposed and detail.complete,
        )
        accumulator.add(ACTIVITY, labels, at, values, sign)
        if placement.format > 1:
            self._count_spend(owner, call, sign)
        if placement.run:
            sample = (*values, at % MINUTE, detail.after_compaction)
            accumulator.add(CALL, (*labels, str(placement.slot)), at, sample, sign)

    def count_build(self, launch: StoredLaunch, sign: int) -> None:
        """Add the blocks of a launch's first root call as facts, or take them back."""
        if launch.build is None or launch.build_at is None:
            return
        owner = self._owner("", launch.runtime, launch.key)
        self._accumulator.add(FACT, (*owner, "build", ""), launch.build_at, (sign,))
        for block in launch.build:
            fact = "declared_build" if block.declared else "build"
            value = f"{block.id} {block.content}"
            self._accumulator.add(FACT, (*owner, fact, value), launch.build_at, (sign,))

    def count_controls(self, launch: StoredLaunch, controls: Mapping[str, str]) -> None:
        """Add the fingerprints of what a launch started with, such as its workspace."""
        owner = self._owner("", launch.runtime, launch.key)
        for fact, value in controls.items():
            self._accumulator.set(FACT, (*owner, fact, value), launch.started, (1,))

    def publish(self, launch: StoredLaunch, at: int) -> None:
        """Write a launch's own point, in the bucket of `at` or its latest bucket."""
        launch.published = max(launch.published, bucket_of(at))
        labels = (
            *(NO_HOST, self._epoch, label_of(launch.agent), launch.runtime, launch.label),
            *(launch.version, launch.model, launch.declared_build),
        )
        values = (
            *divmod(launch.started, 1000),
            launch.order,
            launch.partial,
            launch.gauge is not None,
            *(launch.gauge or (0, 0)),
        )
        self._accumulator.set(LAUNCH, labels, launch.published, [int(value) for value in values])

    def _owner(self, agent: str, runtime: str, run: int, session: int = 0) -> _Owner:
        session_label = f"{session:016x}" if session and not run else ""
        return NO_HOST, self._epoch, agent, runtime, f"{run:016x}" if run else "", session_label

    def _count_spend(self, owner: _Owner, call: Observation, sign: int) -> None:
        labels = (
            *(*owner, model_label(call), call.origin, call.tier),
            *(str(band_of(call.kind, call.input)), call.kind),
            cache_label(call.cache_read is None, call.cache_write is None),
            *(
                label_of(call.provider),
                label_of(call.region),
                cost_label(bool(call.logged_nano_usd)),
            ),
        )
        values = (
            *(call.input, call.cache_read or 0, call.cache_write or 0, call.cache_write_1h),
            *(
                call.output,
                1,
                call.web_searches,
                call.logged_nano_usd or 0,
                BUCKET - call.at % BUCKET,
            ),
        )
        self._accumulator.add(SPEND, labels, call.at, values, sign)

    def _count_blocks(
        self, owner: _Owner, at: int, detail: Detail, exposed: bool, sign: int
    ) -> None:
        add = self._accumulator.add
        for block in detail.entered:
            add(BLOCK, _labels(owner, block), at, (block.size, 0, 0, block.kind == "listed"), sign)
        for id in detail.used:
            add(BLOCK, (*owner, label_of(id), "controllable", "", ""), at, (0, 0, 0, 1), sign)
        if exposed:
            for block in detail.held:
                add(BLOCK, _labels(owner, block), at, (0, block.size, 1, 0), sign)
            for id, size in detail.tool_output.items():
                labels = (*owner, id, "conversation", "", detail.estimator)
                add(BLOCK, labels, at, (0, size, 1, 0), sign)


def _labels(owner: _Owner, block: Block) -> tuple[str, ...]:
    return (*owner, block.id, block.kind, "yes" if block.declared else "", block.estimator)
