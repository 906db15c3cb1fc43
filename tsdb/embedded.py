"""The default back end: one SQLite file, for one machine."""

import os
import threading
from collections.abc import Sequence

from agentteam.core.clock import END_OF_TIME
from agentteam.core.home.layout import EMBEDDED_TSDB

from . import point_table
from .port import Point, ReadResult, Selection, StoreLimits
from .schema import FAMILIES, Family
from .sqlite import connect, scrub, transaction

_MIGRATIONS = (
    f"""{point_table.TABLES};
    CREATE TABLE store (identity TEXT);
    INSERT INTO store VALUES ('embedded:' || hex(randomblob(8)))""",
)


class Embedded:
    """A TSDB in `tsdb.sqlite`, in the state folder."""

    remote, durable = False, True

    def __init__(self, folder: str) -> None:
        self._db = connect(os.path.join(folder, EMBEDDED_TSDB), _MIGRATIONS)
        self._points = point_table.PointTable(self._db)
        self._lock = threading.Lock()
        # A file that was lost and created again is another store, which has to be filled again.
        self.identity: str = self._db.execute("SELECT identity FROM store").fetchone()[0]
        self.detail_identity = self.identity

    def write(self, points: Sequence[Point]) -> None:
        with self._lock:
            try:
                with transaction(self._db):
                    self._points.put(points)
            except BaseException:
                self._points.forget()
                raise

    def flush(self) -> None:
        pass

    def read(self, selection: Selection) -> ReadResult:
        with self._lock:
            return self._points.read(selection)

    def delete(self, family: Family, host: str, before: int) -> None:
        """Every point in the file is this machine's, whatever its host label was."""
        with self._lock:
            with transaction(self._db):
                deleted = self._points.delete(family, before)
            if deleted:
                scrub(self._db, shrink=before >= END_OF_TIME)

    def windows(self) -> list[tuple[int, int]]:
        """Ranges that cover all time, each small enough to be read at once."""
        with self._lock:
            return self._points.windows()

    def hosts(self) -> set[str]:
        """The host labels that the totals have."""
        with self._lock:
            return {
                measurement.label(labels, "host")
                for measurement in FAMILIES["totals"]
                for labels in self._points.series_of(measurement)
            }

    def digest(self) -> tuple[int, int]:
        """A cheap summary of the file's points, to compare with the state's."""
        with self._lock:
            return self._points.digest()

    def outside_changes(self) -> int:
        """A number that changes when another process writes to the file."""
        with self._lock:
            return int(self._db.execute("PRAGMA data_version").fetchone()[0])

    def store_limits(self, family: Family) -> StoreLimits:
        return StoreLimits()

    def close(self) -> None:
        self._db.close()
