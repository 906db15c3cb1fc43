"""InfluxDB, through `/write` and InfluxQL's `/query`, which 1.x and 2.x share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from agentteam.config.backend import BackendSettings
from agentteam.core.clock import DETAIL_RETENTION, HOUR, MINUTE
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
from agentteam.tsdb.schema import FAMILIES, RETENTION_LABEL, Family

from . import wire
from .endpoint import Endpoint

# A shard is dropped only once all of it has expired, so those of evidence are short.
_DURATIONS = {
    "totals": "DURATION INF REPLICATION 1 SHARD DURATION 4w",
    "detail": "DURATION 7d REPLICATION 1 SHARD DURATION 1h",
}
_UNITS = {"h": HOUR, "m": MINUTE, "s": 1000}
_NO_SUCH_HOST = "(none)"


class _Series(msgspec.Struct):
    tags: dict[str, str] = {}
    values: list[tuple[Any, ...]] = []


class _Result(msgspec.Struct):
    series: list[_Series] = []
    error: str = ""


class _Answer(msgspec.Struct):
    results: list[_Result] = []
    error: str = ""


class InfluxDb:
    remote, durable = True, True

    def __init__(self, settings: BackendSettings, folder: str) -> None:
        self._server = Endpoint(settings.url or "", settings.auth, "Token", settings, folder)
        self._database = settings.database or "agentteam"
        self.identity = f"influxdb:{self._server.identity}:{self._database}"
        self.detail_identity = self.identity

    def write(self, points: Sequence[Point]) -> None:
        for family in FAMILIES:
            chosen = (point for point in points if point.measurement.family == family)
            if text := wire.line_protocol(chosen, lambda point: ""):
                query = {"db": self._database, "rp": _policy(family), "precision": "ms"}
                try:
                    self._server.send("/write", query, text)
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
        where = _where(wire.filters(measurement, selection.match))
        found: dict[Labels, list[Sample]] = {}
        truncated = arriving = False
        for part in self._query(
            f'SELECT {fields} FROM "{_policy(measurement.family)}"."{measurement.name}"'
            f" WHERE {where} AND time >= {start}ms AND time < {end}ms GROUP BY *"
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
        where = _where(wire.filters(FAMILIES[family][0], {"host": host}))
        statements = (
            f'DELETE FROM "{each.name}" WHERE {where} AND time < {before}ms'
            for each in FAMILIES[family]
        )
        list(self._query("; ".join(statements)))

    def store_limits(self, family: Family) -> StoreLimits:
        try:
            retention = self._retention(family)
        except DeniedError as error:
            if family == "totals":
                raise
            return StoreLimits(f"{error}.")
        if family == "totals":
            return StoreLimits(retention=retention)
        if retention is None or retention > DETAIL_RETENTION:
            try:
                self.delete(family, _NO_SUCH_HOST, 0)
            except DeniedError:
                return StoreLimits(
                    f"InfluxDB at {self._server.name} neither expires it after seven days nor lets "
                    f"this machine delete it. Give the policy {_policy(family)} a duration of 7d."
                )
        return StoreLimits(retention=retention, granule=HOUR)

    def close(self) -> None:
        self._server.close()

    def _retention(self, family: Family) -> int | None:
        """Makes the database and the family's policy, unless they are there."""
        policy, database = _policy(family), f'"{self._database}"'
        with suppress(DeniedError):
            for part in self._query(f"SHOW RETENTION POLICIES ON {database}"):
                for name, duration, *_ in part.values:
                    if name == policy:
                        parts = re.findall(r"([0-9]+)([hms])", duration)
                        return sum(int(number) * _UNITS[unit] for number, unit in parts) or None
        making = f'CREATE RETENTION POLICY "{policy}" ON {database} {_DURATIONS[family]}'
        try:
            list(self._query(f"CREATE DATABASE {database}; {making}"))
        except DeniedError as error:
            raise DeniedError(
                f"{error}. Check `auth`, or have an administrator run: {making}"
            ) from None
        return DETAIL_RETENTION if family == "detail" else None

    def _query(self, statement: str) -> Iterator[_Series]:
        # Without chunks, `max-row-limit` would shorten the answer.
        form = {"db": self._database, "q": statement, "epoch": "ms", "chunked": "true"}
        lines = filter(bytes.strip, self._server.ask("/query", form))
        for line in chain([next(lines, b"")], lines):  # there is always one
            try:
                answer = msgspec.json.decode(line, type=_Answer)
            except ValueError:
                raise self._server.failure("its answer is not InfluxDB's") from None
            # Errors come with status 200.
            if error := answer.error or "".join(result.error for result in answer.results):
                raise self._server.denial(error)
            for result in answer.results:
                yield from result.series


def _policy(family: Family) -> str:
    return f"agentteam_{RETENTION_LABEL[family]}"


def _where(filters: Mapping[str, str]) -> str:
    quoted = {name: value.replace("'", r"\'") for name, value in filters.items()}
    return " AND ".join(f"\"{name}\" = '{value}'" for name, value in quoted.items())
