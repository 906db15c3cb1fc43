"""The InfluxDB back end, for versions 1 and 2."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from agentteam.config.backend import BackendSettings
from agentteam.core.clock import DETAIL_RETENTION, HOUR
from agentteam.tsdb.port import (
    DeniedError,
    Labels,
    PartlyStoredError,
    Point,
    ReadResult,
    Sample,
    Selection,
    StoreLimits,
    highest_revisions,
    within_budget,
)
from agentteam.tsdb.schema import FAMILIES, Family

from . import influxql, wire
from .endpoint import Endpoint
from .influx_admin import Admin, Buckets, admin_for
from .influxql import policy_of

if TYPE_CHECKING:
    from .influx_writer import LineWriter


class InfluxDb:
    """Keeps each family in a retention policy, or a bucket, of its own."""

    remote, durable = True, True

    def __init__(self, settings: BackendSettings, folder: str) -> None:
        self._endpoint = Endpoint(settings.url or "", settings.auth, "Token", settings, folder)
        self._database = settings.database or "agentteam"
        self.identity = f"influxdb:{self._endpoint.identity}:{self._database}"
        self.detail_identity = self.identity

    def write(self, points: Sequence[Point]) -> None:
        for family in FAMILIES:
            chosen = (point for point in points if point.measurement.family == family)
            if lines := wire.line_protocol(chosen):
                bucket = f"{self._database}/{policy_of(family)}"
                try:
                    self._writer.write(bucket, self._admin.organization_of(family), lines)
                except DeniedError as error:
                    if "partial write" in str(error):
                        raise PartlyStoredError(str(error)) from None
                    raise

    def flush(self) -> None:
        pass

    def read(self, selection: Selection) -> ReadResult:
        measurement, left = selection.measurement, selection.budget
        start, end = wire.timestamps_of(selection)
        fields = ", ".join(f'"{field}"' for field in measurement.fields)
        where = influxql.where(wire.filters(measurement.family, selection.match))
        found: dict[Labels, list[Sample]] = {}
        truncated = arriving = False
        for part in influxql.query(
            self._endpoint,
            self._database,
            f'SELECT {fields} FROM "{policy_of(measurement.family)}"."{measurement.name}"'
            f" WHERE {where} AND time >= {start}ms AND time < {end}ms GROUP BY *",
        ):
            if left < 0:
                truncated = True
                break
            whole = (row for row in part.values if None not in row)
            samples = wire.samples_of(measurement.step, whole)
            arriving |= len(samples) < len({row[0] // measurement.step for row in part.values})
            labels = wire.labels_of(measurement, part.tags)
            if earlier := found.get(labels, []):  # a long series comes in several chunks
                samples = highest_revisions(earlier + samples)
            if samples:
                found[labels] = samples
            left -= len(samples) - len(earlier)
        return within_budget(ReadResult(found, truncated, arriving), selection.budget)

    def delete(self, family: Family, host: str, before: int) -> None:
        self._admin.delete(family, wire.filters(family, {"host": host}), before)

    def store_limits(self, family: Family) -> StoreLimits:
        try:
            retention = self._admin.prepare(family)
        except DeniedError as error:
            if family == "totals":
                raise
            return StoreLimits(f"{error}.")
        if family == "totals":
            return StoreLimits(retention=retention)
        if retention is None or retention > DETAIL_RETENTION:
            try:
                self.delete(family, wire.NO_SUCH_HOST, HOUR)
            except DeniedError:
                return StoreLimits(
                    f"InfluxDB at {self._endpoint.name} neither expires it after seven days nor "
                    f"lets this machine delete it. Give {policy_of(family)} a retention of 7d."
                )
        return StoreLimits(retention=retention, granule=HOUR)

    def close(self) -> None:
        self._endpoint.close()
        if "_writer" in vars(self):
            self._writer.close()

    @cached_property
    def _admin(self) -> Admin:
        return admin_for(self._endpoint, self._database)

    @cached_property
    def _writer(self) -> "LineWriter":
        from .influx_writer import LineWriter

        version_2 = isinstance(self._admin, Buckets) and not self._endpoint.has_username
        return LineWriter(self._endpoint, version_2=version_2)
