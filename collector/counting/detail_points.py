"""What one observation, or one launch, adds to the seven-day evidence."""

from agentteam.collector.state.launches import StoredLaunch
from agentteam.core.clock import MINUTE, bucket_of
from agentteam.core.model.blocks import Block
from agentteam.core.model.observation import SENT, Detail, Observation, Placement
from agentteam.tsdb.schema import ACTIVITY, BLOCK, CALL, FACT, LAUNCH

from .total_points import (
    NO_HOST,
    PointAccumulator,
    agent_label,
    cache_label,
    gap_codes,
    label_of,
    model_label,
)

_NO_DETAIL = Detail()
_Owner = tuple[str, ...]


class DetailPoints:
    def __init__(self, accumulator: PointAccumulator, epoch: str) -> None:
        self._accumulator, self._epoch = accumulator, epoch

    def count(self, each: Observation, placement: Placement, sign: int) -> None:
        accumulator, at = self._accumulator, each.at
        detail = placement.detail or each.detail or _NO_DETAIL
        agent = agent_label(each)
        session = detail.root_session or each.session
        owner = self._owner(agent, each.runtime, placement.run, 0 if each.flags & SENT else session)
        for code in gap_codes(each.flags):
            accumulator.add(FACT, (*owner, "gap", f"{each.origin} {code}"), at, (sign,))
        for run in placement.suspects:
            accumulator.add(FACT, (*self._owner("", each.runtime, run), "untied", ""), at, (sign,))
        if placement.run:
            for task in detail.tasks:
                accumulator.add(FACT, (*owner, "task", task), at, (sign,))
        exposed = each.origin == "root" and each.kind == "invocation"
        self._count_blocks(owner, at, detail, exposed, sign)
        if each.kind == "none":
            return
        labels = (
            *owner,
            each.origin,
            model_label(each),
            label_of(detail.version),
            each.kind,
            cache_label(each.cache_read is None, each.cache_write is None),
            placement.tie,
        )
        values = (
            each.input,
            each.cache_read or 0,
            each.cache_write or 0,
            each.output,
            1,
            exposed and detail.complete,
        )
        accumulator.add(ACTIVITY, labels, at, values, sign)
        if placement.run:
            call = (*values, at % MINUTE, detail.after_compaction)
            accumulator.add(CALL, (*labels, str(placement.slot)), at, call, sign)

    def count_build(self, launch: StoredLaunch, sign: int) -> None:
        if launch.build is None or launch.build_at is None:
            return
        owner = self._owner("", launch.runtime, launch.key)
        self._accumulator.add(FACT, (*owner, "build", ""), launch.build_at, (sign,))
        for block in launch.build:
            fact = "declared_build" if block.declared else "build"
            value = f"{block.id} {block.content}"
            self._accumulator.add(FACT, (*owner, fact, value), launch.build_at, (sign,))

    def publish(self, launch: StoredLaunch, at: int) -> None:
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

    def _count_blocks(
        self, owner: _Owner, at: int, detail: Detail, exposed: bool, sign: int
    ) -> None:
        add = self._accumulator.add
        for block in detail.entered:
            add(BLOCK, _labels(owner, block), at, (block.size, 0, 0, block.kind == "listed"), sign)
        for id in detail.used:
            add(BLOCK, (*owner, label_of(id), "controllable", ""), at, (0, 0, 0, 1), sign)
        if exposed:
            for block in detail.held:
                add(BLOCK, _labels(owner, block), at, (0, block.size, 1, 0), sign)
            for id, size in detail.tool_output.items():
                add(BLOCK, (*owner, id, "conversation", ""), at, (0, size, 1, 0), sign)


def _labels(owner: _Owner, block: Block) -> tuple[str, ...]:
    return (*owner, block.id, block.kind, "yes" if block.declared else "")
