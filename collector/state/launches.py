"""The launches of the last seven days, and the turns that each has claimed."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec import Struct

from agentteam.core.model.blocks import Block
from agentteam.core.processes import birth_of
from agentteam.runtimes.logs.decode_context import DecodeContext

from .database import as_list


def launch_key(ctx: DecodeContext, launch_id: str) -> int:
    return ctx.hash(f"launch {launch_id}")


class StoredLaunch(Struct, array_like=True):
    """One start of a runtime. The fields are stored by position, so a new field goes last."""

    key: int
    agent: str
    runtime: str
    version: str
    model: str
    declared_build: str
    started: int
    order: int  # of arrival, among launches that started in the same millisecond
    seen: int  # its latest event or call
    sent: int = 0  # when a caller last sent it an event, which may be long after the event
    pid: int | None = None
    birth: str | None = None
    ended: int | None = None  # never reported: it only bounds which untied turns may be its own
    sessions: list[int] = []
    sends_usage: bool = False
    sends_task: bool = False
    declared: list[tuple[int, Block]] = []  # in order, each with its time
    gauge: tuple[int, int] | None = None
    partial: bool = False  # some of its usage has no detail
    published: int = 0  # the latest bucket that has its point
    build_at: int | None = None  # the time of its first root call
    build: list[Block] | None = None
    slots: dict[int, int] = {}  # how many calls each minute has had

    @property
    def label(self) -> str:
        return f"{self.key:016x}"

    def is_active(self) -> bool | None:
        """Whether the launch still runs. None if it has sent no exit and names no process."""
        if self.ended is not None:
            return False
        if self.pid is None:
            return None
        return self.birth is not None and birth_of(self.pid) == self.birth

    def blocks_at(self, at: int | None = None) -> tuple[Block, ...]:
        """The latest form of each block that the launch had declared by then."""
        return tuple({b.id: b for when, b in self.declared if at is None or when <= at}.values())


class Carried(Struct, array_like=True):
    """Blocks of one turn that the runtime's log lacks."""

    held: tuple[Block, ...]
    entered: tuple[Block, ...]


class Tie(NamedTuple):
    """A launch's claim on one turn."""

    launch: int
    rival: int | None  # a second launch that claims the same turn
    has_blocks: bool


class Launches:
    """The stored launches and their ties, all held in memory. Changes are written by `save`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._load()

    def _load(self) -> None:
        db = self._db
        decode = msgspec.msgpack.Decoder(StoredLaunch).decode
        self.by_key = {key: decode(blob) for key, blob in db.execute("SELECT * FROM launches")}
        rows = db.execute("SELECT turn, launch, rival, blocks IS NOT NULL FROM ties")
        self.ties = {turn: Tie(*rest) for turn, *rest in rows}
        self.by_session: dict[int, list[StoredLaunch]] = {}
        for launch in self.by_key.values():
            for session in launch.sessions:
                self.by_session.setdefault(session, []).append(launch)
        self.changed: dict[int, StoredLaunch] = {}
        self.new_turns: dict[tuple[int, int], int] = {}  # a call's time, by turn and session

    def touch(self, launch: StoredLaunch, at: int) -> None:
        """Mark a launch, which may be new, as changed and as seen at a time."""
        launch.seen = max(launch.seen, at)
        self.by_key[launch.key] = self.changed[launch.key] = launch

    def link(self, launch: StoredLaunch, session: int) -> bool:
        """Record that a launch used a session. Returns whether that was not known."""
        if session in launch.sessions:
            return False
        launch.sessions.append(session)
        self.by_session.setdefault(session, []).append(launch)
        return True

    def claim(
        self, launch: StoredLaunch, turn: int, at: int, carried: Carried | None = None
    ) -> bool:
        """Record that a launch claims a turn. Returns whether the turn's tie changed."""
        before = self.ties.get(turn, Tie(launch.key, None, False))
        rival = before.rival if before.launch == launch.key else before.rival or launch.key
        tie = Tie(before.launch, rival, before.has_blocks or carried is not None)
        if turn in self.ties and tie == before and carried is None:
            return False
        self.ties[turn] = tie
        self._db.execute(
            "INSERT INTO ties VALUES (?, ?, ?, ?, ?) ON CONFLICT (turn) DO UPDATE SET"
            " rival = excluded.rival, blocks = coalesce(excluded.blocks, blocks)",
            (turn, tie.launch, tie.rival, at, carried and msgspec.msgpack.encode(carried)),
        )
        return True

    def carried(self, turn: int) -> Carried:
        (blob,) = self._db.execute("SELECT blocks FROM ties WHERE turn = ?", (turn,)).fetchone()
        return msgspec.msgpack.decode(blob, type=Carried)

    def sessions_with(self, turns: Iterable[int]) -> list[int]:
        """The sessions that have a recent call in any of these turns."""
        self._save_turns()
        query = "SELECT session FROM turns WHERE turn IN (SELECT value FROM json_each(?))"
        return [session for (session,) in self._db.execute(query, (as_list(list(turns)),))]

    def save(self) -> None:
        rows = ((key, msgspec.msgpack.encode(launch)) for key, launch in self.changed.items())
        self._db.executemany("REPLACE INTO launches VALUES (?, ?)", rows)
        self.changed = {}
        self._save_turns()

    def _save_turns(self) -> None:
        rows = ((turn, session, at) for (turn, session), at in self.new_turns.items())
        self._db.executemany("REPLACE INTO turns VALUES (?, ?, ?)", rows)
        self.new_turns = {}

    def expire(self, before: int, *, spare_active: bool) -> None:
        """Delete the launches, ties and turns from before a time. Nothing may be unsaved."""
        old = [
            key
            for key, launch in self.by_key.items()
            if max(launch.seen, launch.sent) < before and not (spare_active and launch.is_active())
        ]
        listed = "(SELECT value FROM json_each(?))"
        self._db.execute(f"DELETE FROM launches WHERE key IN {listed}", (as_list(old),))
        query = f"DELETE FROM ties WHERE at < ? OR launch IN {listed}"
        if self._db.execute(query, (before, as_list(old))).rowcount or old:
            self._load()
        self._db.execute("DELETE FROM turns WHERE at < ?", (before,))
