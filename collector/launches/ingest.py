"""Records events from orchestrators and the spool in the state."""

import random
import zlib
from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec.structs import replace

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.unlisted_calls import session_turn
from agentteam.collector.state.launches import Carried, StoredLaunch, launch_key
from agentteam.core import estimator, limits
from agentteam.core.errors import InputError
from agentteam.core.model import blocks, quality
from agentteam.core.model.blocks import Block, PartClass
from agentteam.core.model.events import (
    CarriedBlock,
    ContextEvent,
    ControlsEvent,
    Event,
    ExitEvent,
    GaugeEvent,
    LaunchEvent,
    TaskEvent,
    TieEvent,
    UsageEvent,
)
from agentteam.core.model.observation import MAY_REPLAY, SENT, Detail, Kind, Observation
from agentteam.core.processes import birth_of
from agentteam.runtimes.logs.cumulative import CumulativeCounter, TokenCounts
from agentteam.runtimes.registry import RUNTIMES
from agentteam.tsdb.schema import USAGE


class EventBatch:
    """One batch of events. With `strict` a bad event refuses the batch, else it is dropped."""

    def __init__(self, recorder: CallRecorder, *, strict: bool) -> None:
        self._recorder, self._ctx, self._strict = recorder, recorder.ctx, strict
        self._found: list[Observation] = []
        self._sessions: set[int] = set()
        self._turns: set[int] = set()
        self._random = random.Random()  # keys for what has no id; seeded by the system
        self._keys: dict[str, int] = {}
        self._counters: dict[int, CumulativeCounter] = {}
        self._held: dict[int, dict[str, Block]] = {}  # by launch
        self._blocks_carried = 0
        self.environments: list[Mapping[str, str]] = []
        self.repeated = self.dropped = 0

    def take(self, events: Iterable[tuple[int, Event]]) -> None:
        """Record events, each of which comes with the number of its line."""
        # A launch may follow its own events, when several processes wrote them.
        for line, event in sorted(events, key=lambda pair: not isinstance(pair[1], LaunchEvent)):
            try:
                self._take(event)
            except InputError as error:
                if self._strict:
                    raise InputError(f"line {line}: {error}") from None
                self.dropped += 1
        recorder = self._recorder
        recorder.offer(self._found)
        recorder.reattribute(self._sessions, self._turns)
        recorder.state.events.save_counters(self._counters)

    def _take(self, event: Event) -> None:
        at = self._ctx.now if event.at is None else self._ctx.time(event.at.isoformat())
        if not at:
            raise InputError("`at` must lie between 2020 and a day from now")
        if isinstance(event, LaunchEvent):
            self._launch(event, at)
            return
        launch = None if event.launch is None else self._find(event.launch)
        if self._is_repeat(event):
            return
        if isinstance(event, UsageEvent):
            self._usage(event, launch, at)
        if launch is None:
            return
        self._touch(launch, at)
        match event:
            case ContextEvent():
                self._context(event, launch, at)
            case TaskEvent():
                self._task(event, launch, at)
            case TieEvent():
                self._tie(event, launch, at)
            case GaugeEvent() if self._recorder.keeps(at):
                launch.gauge = event.used, event.size
            case ControlsEvent() if self._recorder.keeps(launch.started):
                self._recorder.detail_points.count_controls(launch, event.facts())
            case ExitEvent():
                launch.ended = at
                self._sessions.update(launch.sessions)

    def _touch(self, launch: StoredLaunch, at: int) -> None:
        self._recorder.launches.touch(launch, at)
        if self._strict and at < self._recorder.horizon:
            launch.sent = self._ctx.now  # old events in several batches must find their launch

    def _key_of(self, launch_id: str) -> int:
        if launch_id not in self._keys:
            self._keys[launch_id] = launch_key(self._ctx, launch_id)
        return self._keys[launch_id]

    def _find(self, launch_id: str) -> StoredLaunch:
        if (launch := self._recorder.launches.by_key.get(self._key_of(launch_id))) is None:
            raise InputError("`launch` names no launch of the last seven days; send that first")
        return launch

    def _is_repeat(self, event: Event) -> bool:
        if event.id is None:
            return False
        owner = event.launch or (isinstance(event, UsageEvent) and (event.agent, event.runtime))
        key = self._ctx.hash(f"event {type(event).__name__} {owner!r} {event.id}")
        repeated = not self._recorder.state.events.add_id(key)
        self.repeated += repeated
        return repeated

    def _launch(self, event: LaunchEvent, at: int) -> None:
        launches, key = self._recorder.launches, self._key_of(event.launch)
        agent = event.agent or self._recorder.projects.name_of_launch(event.cwd or "")
        if (launch := launches.by_key.get(key)) is None:
            self._admit_runtime(event.runtime)
            if len(launches.by_key) >= limits.LAUNCHES:
                raise InputError(
                    f"`launch`: at most {limits.LAUNCHES:,} are kept for seven days; send the "
                    "usage of others with `agent` and `runtime` instead"
                )
            build = self._ctx.key.fingerprint(event.build) if event.build else ""
            version, model, order = event.version or "", event.model or "", len(launches.by_key)
            launch = StoredLaunch(key, agent, event.runtime, version, model, build, at, order, at)
            if self._recorder.keeps(at):
                self._recorder.detail_points.publish(launch, min(at, self._ctx.now))
        elif self._strict and (launch.agent, launch.runtime) != (agent, event.runtime):
            raise InputError("`launch` was already sent, with another `agent` or `runtime`")
        else:
            self.repeated += 1
        if launch.pid is None and event.pid is not None:
            launch.pid, launch.birth = event.pid, event.pid_birth or birth_of(event.pid)
        self._touch(launch, at)
        if event.log_environment and "HOME" in event.log_environment:
            self.environments.append(event.log_environment)

    @cached_property
    def _runtimes(self) -> set[str]:
        recorder, place = self._recorder, USAGE.labels.index("runtime")
        launched = (launch.runtime for launch in recorder.launches.by_key.values())
        return {
            *RUNTIMES,
            *launched,
            *(labels[place] for labels in recorder.points.series_of(USAGE)),
        }

    def _admit_runtime(self, runtime: str) -> None:
        """Refuse a new runtime name past the limit: each multiplies the long-lived series."""
        if runtime in RUNTIMES or runtime in self._runtimes:
            return
        if len(self._runtimes) >= limits.RUNTIMES:
            raise InputError(f"`runtime`: at most {limits.RUNTIMES} different names are kept")
        self._runtimes.add(runtime)

    def _measure(
        self, id: str, kind: PartClass, event: ContextEvent | TaskEvent, launch: StoredLaunch
    ) -> Block:
        if event.text is None:
            return _as_sent(id, kind, event)
        size = estimator.estimate_tokens(event.text, launch.model)
        return Block(id, kind, size, self._ctx.key.fingerprint(event.text), False, estimator.LABEL)

    def _context(self, event: ContextEvent, launch: StoredLaunch, at: int) -> None:
        block = self._measure(event.block, event.kind, event, launch)
        content = block.content if event.kind == "controllable" else ""
        self._declare(launch, at, replace(block, content=content, declared=True))

    def _task(self, event: TaskEvent, launch: StoredLaunch, at: int) -> None:
        block = self._measure(blocks.TASK, "required_payload", event, launch)
        is_known = block.content and not event.attachments
        identity = block.content if is_known else blocks.TASK_UNAVAILABLE
        launch.sends_task = True
        self._declare(launch, at, replace(block, content=""), (identity,))

    def _declare(
        self, launch: StoredLaunch, at: int, block: Block, tasks: tuple[str, ...] = ()
    ) -> None:
        if not self._recorder.keeps(at):
            launch.partial = True
            return
        if (held := self._held.get(launch.key)) is None:
            held = self._held[launch.key] = {known.id: known for known in launch.blocks_at()}
            self._sessions.update(launch.sessions)
        if held.get(block.id) != block:
            if len(launch.declared) >= limits.DECLARED_BLOCKS:
                most = f"{limits.DECLARED_BLOCKS:,}"
                raise InputError(f"`block`: a launch declares or changes at most {most} blocks")
            held[block.id] = block
            launch.declared.append((at, block))
        note = self._blank(launch.agent, launch.runtime, launch, at)
        note.detail = Detail(entered=(block,), tasks=tasks)
        self._found.append(note)

    def _tie(self, event: TieEvent, launch: StoredLaunch, at: int) -> None:
        recorder, runtime = self._recorder, launch.runtime
        session = self._ctx.session(runtime, event.session)
        if len(launch.sessions) >= limits.SESSIONS_PER_LAUNCH and session not in launch.sessions:
            raise InputError(f"`session`: a launch has at most {limits.SESSIONS_PER_LAUNCH:,}")
        if recorder.launches.link(launch, session):
            recorder.launches.claim(launch, session_turn(recorder, session), at)
            self._sessions.add(session)
        if event.turn is None:
            return
        carried = None
        if event.blocks is not None and recorder.keeps(at):
            made = [(_as_sent(b.block, b.kind, b), b) for b in event.blocks]
            carried = Carried(
                held=tuple(block for block, _ in made if block.kind != "listed"),
                entered=tuple(block for block, sent in made if sent.fresh),
            )
        name = (
            spec.turn_name(event.session, event.turn)
            if (spec := RUNTIMES.get(runtime))
            else event.turn
        )
        turn = self._ctx.turn(runtime, name)
        if recorder.launches.claim(launch, turn, at, carried):
            self._turns.add(turn)

    def _blank(self, agent: str, runtime: str, launch: StoredLaunch | None, at: int) -> Observation:
        turn = launch.key if launch else 0
        session = turn or self._ctx.session(runtime, f"sent by {agent}")
        key = self._random.getrandbits(63)
        return Observation(key, 0, at, runtime, agent, session, turn, "root", "none", SENT)

    def _usage(self, event: UsageEvent, launch: StoredLaunch | None, at: int) -> None:
        agent, runtime = (launch.agent, launch.runtime) if launch else (event.agent, event.runtime)
        self._admit_runtime(runtime or "")
        call = self._blank(agent or "", runtime or "", launch, at)
        call.origin, call.model, call.tier = event.origin, event.model or "", event.tier
        used: TokenCounts | None = event.input, event.cache_read, event.cache_write, event.output
        kind: Kind = "invocation" if event.invocation else "report"
        if event.counter is not None:
            used, kind = self._step(event, call), kind if event.invocation else "sum"
        if event.invocation and used:
            call.key = self._ctx.hash(f"invocation {runtime} {event.invocation}")
            call.variant = zlib.crc32(b"%d" % call.session) + 1
            call.flags |= MAY_REPLAY
        if used:
            call.kind, call.cache_write_1h = kind, 0 if event.counter else event.cache_write_1h
            call.input, call.cache_read, call.cache_write, call.output = used
        if launch is not None:
            self._in_launch(event, launch, call)
        if used or call.flags & quality.ANY_GAP:
            self._found.append(call)

    def _in_launch(self, event: UsageEvent, launch: StoredLaunch, call: Observation) -> None:
        if not launch.sends_usage:
            launch.sends_usage = True
            self._sessions.update(launch.sessions)
        if not self._recorder.keeps(call.at):
            return
        self._blocks_carried += len(launch.declared)
        if self._strict and self._blocks_carried > limits.BLOCKS_PER_BATCH:
            raise InputError(
                f"a batch's usage events carry at most {limits.BLOCKS_PER_BATCH:,} blocks in all; "
                "send it in parts"
            )
        held = launch.blocks_at(call.at if event.at else None)
        known = event.exposed is not None and bool(held)
        call.detail = Detail(launch.version, held if event.exposed else (), complete=known)
        if call.origin == "root" and (launch.build_at is None or call.at < launch.build_at):
            declared = any(block.declared for block in held)
            self._recorder.note_first_call(launch, call.at, held if declared else None)

    def _step(self, event: UsageEvent, call: Observation) -> TokenCounts | None:
        assert event.counter is not None
        name = f"counter {call.session} {event.counter.scope!r} {event.counter.generation}"
        scope = self._ctx.hash(name)
        if scope not in self._counters:
            self._counters[scope] = self._recorder.state.events.counter(scope)
        total = event.input, event.cache_read, event.cache_write, event.output
        step, sure = self._counters[scope].advance(total, from_zero=event.counter.from_zero)
        if not sure:
            call.flags |= quality.AMBIGUOUS_COUNTER
        return step


def _as_sent(id: str, kind: PartClass, event: ContextEvent | TaskEvent | CarriedBlock) -> Block:
    """Return a block that its sender measured."""
    label = event.estimator or estimator.SENDER_LABEL
    return Block(id, kind, event.size or 0, event.content or "", False, label)
