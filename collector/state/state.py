"""`State`: the collector's own memory, with one accessor for each group of tables.

Reports read the TSDB, and from here only the points that a server lacks.
"""

import sqlite3

from agentteam.tsdb.point_table import PointTable

from .events import EventMemory
from .launches import Launches
from .notes import Notes
from .observations import Observations
from .provenance import Cursors, SessionSources, Staging
from .sessions import Lineages, Snapshots


class State:
    """The tables of `state.sqlite`. The accessors cache, so make a new `State` after a rollback."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.notes = Notes(db)
        self.points = PointTable(db)
        self.observations = Observations(db)
        self.lineages = Lineages(db)
        self.snapshots = Snapshots(db)
        self.launches = Launches(db)
        self.events = EventMemory(db)
        self.cursors = Cursors(db)
        self.session_sources = SessionSources(db)
        self.staging = Staging(db)
        # By runtime and bucket: the offset up to which the TSDB's own totals stand for the calls.
        self.inherited: dict[tuple[str, int], int] = {
            (runtime, bucket): last
            for runtime, bucket, last in db.execute("SELECT runtime, bucket, last FROM inherited")
        }

    def inherit(self, runtime: str, bucket: int, last: int) -> None:
        """Record that a bucket's totals up to an offset were taken over from the TSDB."""
        self.inherited[runtime, bucket] = last
        self.db.execute("REPLACE INTO inherited VALUES (?, ?, ?)", (runtime, bucket, last))

    def drop_outbox_orphans(self) -> None:
        """Drop the outbox entries of points that have been deleted."""
        self.db.execute(
            "DELETE FROM outbox WHERE (series, at) NOT IN (SELECT series, at FROM points)"
        )
