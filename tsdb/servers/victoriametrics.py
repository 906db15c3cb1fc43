"""VictoriaMetrics, as one node or a cluster. Each field of a point is a series of its own."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

from agentteam.config.backend import Auth, BackendSettings
from agentteam.core.clock import BUCKET, DAY, DETAIL_RETENTION, END_OF_TIME, HOUR, MINUTE, iso
from agentteam.core.errors import UnreachableError
from agentteam.tsdb.port import (
    DeniedError,
    Labels,
    Point,
    ReadResult,
    Sample,
    Selection,
    StoreLimits,
    within_budget,
)
from agentteam.tsdb.schema import FAMILIES, Family, Measurement

from . import wire
from .endpoint import Endpoint

_FLAG = re.compile(r'^flag\{name="([\w.]+)", ?value="([^"]*)"', re.MULTILINE)
_UNITS = {"ms": 1, "s": 1000, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_UNITS |= {"": 31 * DAY, "M": 31 * DAY}
_DAYS_AHEAD = 12  # seven days of evidence, and what a fast clock adds
_NO_SUCH_HOST = "(none)"
_Column = tuple[list[int], list[int]]  # timestamps and values


class _Exported(msgspec.Struct, gc=False):
    metric: dict[str, str]
    values: list[int]
    timestamps: list[int]


_decode = msgspec.json.Decoder(_Exported, strict=False).decode


class _Instance:
    def __init__(self, writer: Endpoint, reader: Endpoint, tenant: str | None) -> None:
        self.writer, self.reader = writer, reader
        self.identity = f"victoriametrics:{writer.identity}:{tenant or ''}"
        self.write_path = f"/insert/{tenant}/influx/write" if tenant else "/write"
        self.export_path = f"/select/{tenant}/prometheus" * bool(tenant) + "/api/v1/export"
        deleting = "/api/v1/admin/tsdb/delete_series"
        self.delete_path = f"/delete/{tenant}/prometheus" * bool(tenant) + deleting

    def delete(self, family: Family, host: str, more: str = "") -> None:
        selector = _selector(FAMILIES[family], {"host": host}, more)
        list(self.reader.ask(self.delete_path, {"match[]": selector}))

    def flags(self) -> dict[str, str]:
        try:
            return dict(_FLAG.findall(self.reader.get("/metrics").decode(errors="replace")))
        except DeniedError:
            return {}


class VictoriaMetrics:
    remote, durable = True, False

    def __init__(self, settings: BackendSettings, folder: str) -> None:
        def endpoint(url: str | None, auth: Auth | None) -> Endpoint:
            return Endpoint(url or settings.url or "", auth, "Bearer", settings, folder)

        writer, reader = (endpoint(url, settings.auth) for url in (None, settings.read_url))
        main = runs = _Instance(writer, reader, settings.tenant)
        if settings.run_url:
            both = endpoint(settings.run_url, settings.run_auth or settings.auth)
            runs = _Instance(both, both, None)
        self._instances: dict[Family, _Instance] = {"totals": main, "detail": runs}
        self.identity, self.detail_identity = main.identity, runs.identity

    def write(self, points: Sequence[Point]) -> None:
        for family, instance in self._instances.items():
            chosen = (point for point in points if point.measurement.family == family)
            if text := wire.line_protocol(chosen, _expiry_tag):
                instance.writer.send(instance.write_path, {"precision": "ms"}, text)

    def flush(self) -> None:
        for instance in set(self._instances.values()):
            with suppress(UnreachableError):  # a cluster has no such path, and a proxy may hide it
                instance.reader.get("/internal/force_flush")

    def read(self, selection: Selection) -> ReadResult:
        measurement, left = selection.measurement, selection.budget
        instance, step = self._instances[measurement.family], measurement.step
        start, end = wire.timestamps_of(selection)
        if start >= end:
            return ReadResult({})
        form = {
            "match[]": _selector([measurement], selection.match),
            "start": str(start // 1000),
            "end": str(end // 1000),  # included, but no point has revision 0
            "deny_partial_response": "1",
        }
        found: dict[Labels, dict[str, _Column]] = {}
        truncated = False
        for line in instance.reader.ask(instance.export_path, form):
            try:
                exported = _decode(line)
            except ValueError:
                raise instance.reader.failure("its answer is not an export of series") from None
            labels = wire.labels_of(measurement, exported.metric)
            if (columns := found.get(labels)) is None:
                if left < 0:
                    truncated = True
                    continue
                columns = found[labels] = {}
                left -= len({timestamp // step for timestamp in exported.timestamps})
            # A series comes in several lines when it spans several days of `expires`.
            timestamps, values = columns.setdefault(exported.metric["__name__"], ([], []))
            timestamps += exported.timestamps
            values += exported.values
        names, series, arriving = _names([measurement]), {}, False
        for labels, columns in found.items():
            samples, whole = _joined(step, [columns.get(name, ([], [])) for name in names])
            arriving |= not whole
            if samples:
                series[labels] = samples
        return within_budget(ReadResult(series, truncated, arriving), selection.budget)

    def delete(self, family: Family, host: str, before: int) -> None:
        """Only whole series can be deleted, so evidence has one for each day."""
        main, instance, spared = self._instances["totals"], self._instances[family], ""
        if before < END_OF_TIME:
            if family == "totals":
                raise DeniedError("VictoriaMetrics cannot delete totals by their age")
            days = (_expiry(before + day * DAY) for day in range(_DAYS_AHEAD))
            spared = f',expires!~"{"|".join(days)}"'
        if instance is not main:  # what was sent there before `runUrl` was set
            with suppress(DeniedError):
                main.delete(family, host, spared)
        instance.delete(family, host, spared)

    def store_limits(self, family: Family) -> StoreLimits:
        instance = self._instances[family]
        flags, name = instance.flags(), f"VictoriaMetrics at {instance.reader.name}"
        retention = _duration(flags.get("retentionPeriod"))
        interval = flags.get("dedup.minScrapeInterval")
        dedup, merging = _duration(interval) or 0, f"(-dedup.minScrapeInterval is {interval})"
        if family == "totals":
            warning = f"{name} merges totals {merging}. Set that flag to 1m or less."
            merges = dedup > BUCKET
            warnings = (warning,) if merges else ()
            return StoreLimits(retention=retention, trims=False, merges=merges, warnings=warnings)
        if dedup > MINUTE:
            refusal = f"{name} would merge a Run's calls {merging}; it must be 1m or less."
            return StoreLimits(refusal, granule=DAY)
        if retention is None or retention > DETAIL_RETENTION:
            try:
                instance.delete(family, _NO_SUCH_HOST)
            except DeniedError:
                return StoreLimits(
                    f"{name} neither expires it after seven days nor lets this machine delete it. "
                    "Point `runUrl` at an instance with -retentionPeriod=7d.",
                    granule=DAY,
                )
        return StoreLimits(retention=retention, granule=DAY)

    def close(self) -> None:
        for instance in self._instances.values():
            instance.writer.close()
            instance.reader.close()


def _names(measurements: Sequence[Measurement]) -> list[str]:
    return [f"{each.name}_{field}" for each in measurements for field in each.fields]


def _selector(measurements: Sequence[Measurement], match: Mapping[str, str], more: str = "") -> str:
    """Names every series in full, so that it can match nobody else's."""
    labels = (f',{name}="{value}"' for name, value in wire.filters(measurements[0], match).items())
    return f'{{__name__=~"{"|".join(_names(measurements))}"{"".join(labels)}{more}}}'


def _expiry(at: int) -> str:
    return iso(at + DETAIL_RETENTION)[:10]


def _expiry_tag(point: Point) -> str:
    return f",expires={_expiry(point.sample[0])}" if point.measurement.family == "detail" else ""


def _joined(step: int, columns: list[_Column]) -> tuple[list[Sample], bool]:
    """Each point's highest revision that has all its fields, and whether each has such a one."""
    first = columns[0][0]
    if all(timestamps == first for timestamps, _ in columns):
        # Without dedup, most samples are old revisions, so no row is made of those.
        latest = {at // step: index for index, at in enumerate(first)}.values()
        lists = first, *(values for _, values in columns)
        rows = zip(*(map(each.__getitem__, latest) for each in lists), strict=True)
        return wire.samples_of(step, rows), True
    by_time = [dict(zip(*column, strict=True)) for column in columns]
    complete = sorted(set(first).intersection(*by_time))
    samples = wire.samples_of(step, ((at, *(each[at] for each in by_time)) for at in complete))
    return samples, len(samples) == len({at // step for each in by_time for at in each})


def _duration(flag: str | None) -> int | None:
    """A number with no unit is months."""
    parts = re.findall(r"([0-9]+(?:\.[0-9]+)?)(ms|[smhdwyM]|)", flag or "")
    return int(sum(float(number) * _UNITS[unit] for number, unit in parts)) if parts else None
