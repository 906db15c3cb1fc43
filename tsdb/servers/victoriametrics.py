"""VictoriaMetrics, as one node or a cluster. Each field of a point is a series of its own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import msgspec

from agentteam.config.backend import Auth, BackendSettings
from agentteam.core import clock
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
_DAYS_AHEAD = 12  # seven days of detail, and what a fast clock adds
_OUTSIDE_RETENTION = re.compile(r"outside the allowed -retentionPeriod=(\S+)")
_CLOCK_SKEW = 5 * MINUTE
_Column = tuple[list[int], list[int]]  # timestamps and values


class _Exported(msgspec.Struct, gc=False):
    metric: dict[str, str]
    values: list[int]
    timestamps: list[int]


_decode = msgspec.json.Decoder(_Exported, strict=False).decode


class _Instance:
    """One VictoriaMetrics: a single node, or a tenant of a cluster."""

    def __init__(self, writer: Endpoint, reader: Endpoint, tenant: str | None) -> None:
        self.writer, self.reader = writer, reader
        self.identity = f"victoriametrics:{writer.identity}:{tenant or ''}"
        self.write_path = f"/insert/{tenant}/influx/write" if tenant else "/write"
        self.export_path = f"/select/{tenant}/prometheus" * bool(tenant) + "/api/v1/export"
        deleting = "/api/v1/admin/tsdb/delete_series"
        self.delete_path = f"/delete/{tenant}/prometheus" * bool(tenant) + deleting
        self.readable_age: int | None = None  # it refuses a read that starts longer ago

    def export(self, selector: str, start: int, end: int) -> Iterator[bytes]:
        """Yield the export's lines.

        With `-denyQueriesOutsideRetention` the server refuses a range that starts too early.
        Its refusal names the retention, also where its flags are hidden.
        """
        if self.readable_age is not None:
            start = max(start, clock.now() - self.readable_age + _CLOCK_SKEW)
        if start >= end:
            return
        form = {
            "match[]": selector,
            "start": str(start // 1000),
            "end": str(end // 1000),  # included, but no point has revision 0
            "deny_partial_response": "1",
        }
        try:
            yield from self.reader.post_form(self.export_path, form)
        except UnreachableError as error:
            refusal = _OUTSIDE_RETENTION.search(str(error))
            if not refusal or (age := _duration(refusal[1])) == self.readable_age:
                raise
            self.readable_age = age
            yield from self.export(selector, start, end)

    def delete(self, family: Family, host: str, more: str = "") -> None:
        # Under `-influxSkipSingleField`, a lone field was once stored as the bare measurement.
        names = [*_names(FAMILIES[family]), *(m.name for m in FAMILIES[family])]
        selector = _selector(names, wire.filters(family, {"host": host}), more)
        list(self.reader.post_form(self.delete_path, {"match[]": selector}))

    def has_any(self, family: Family, host: str) -> bool:
        selector = _selector(_names(FAMILIES[family]), wire.filters(family, {"host": host}))
        return any(self.export(selector, 0, END_OF_TIME))

    def flags(self) -> dict[str, str]:
        """Return the server's command-line flags, or nothing if it hides them."""
        try:
            return dict(_FLAG.findall(self.reader.get("/metrics").decode(errors="replace")))
        except DeniedError:
            return {}


class VictoriaMetrics:
    """Keeps totals in the main instance, and detail there or in the one at `runUrl`."""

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
            # `-influxSkipSingleField` would rename the series of a line that has one field.
            if text := wire.line_protocol(chosen, _expiry_tag, repeat_lone_field=True):
                instance.writer.post_text(instance.write_path, {"precision": "ms"}, text)

    def flush(self) -> None:
        for instance in set(self._instances.values()):
            with suppress(UnreachableError):  # a cluster has no such path, and a proxy may hide it
                instance.reader.get("/internal/force_flush")

    def read(self, selection: Selection) -> ReadResult:
        measurement, left = selection.measurement, selection.budget
        instance, step = self._instances[measurement.family], measurement.step
        names = _names([measurement])
        selector = _selector(names, wire.filters(measurement.family, selection.match))
        found: dict[Labels, dict[str, _Column]] = {}
        truncated = False
        for line in instance.export(selector, *wire.timestamps_of(selection)):
            try:
                exported = _decode(line)
            except ValueError:
                raise instance.reader.garbled("an export of series", line) from None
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
        series, arriving = {}, False
        for labels, columns in found.items():
            samples, whole = _joined(step, [columns.get(name, ([], [])) for name in names])
            arriving |= not whole
            if samples:
                series[labels] = samples
        return within_budget(ReadResult(series, truncated, arriving), selection.budget)

    def delete(self, family: Family, host: str, before: int) -> None:
        """Delete whole series, which is all that the server can do. Detail has one for each day."""
        main, instance, spared = self._instances["totals"], self._instances[family], ""
        if before < END_OF_TIME:
            if family == "totals":
                raise DeniedError("VictoriaMetrics cannot delete totals by their age")
            days = (_expiry(before + day * DAY) for day in range(_DAYS_AHEAD))
            spared = f',expires!~"{"|".join(days)}"'
        if instance is not main:  # what was sent there before `runUrl` was set
            with suppress(DeniedError):
                main.delete(family, host, spared)
            if before >= END_OF_TIME and main.has_any(family, host):
                raise main.reader.denial("it keeps the detail from before `runUrl` was set")
        instance.delete(family, host, spared)

    def store_limits(self, family: Family) -> StoreLimits:
        instance = self._instances[family]
        flags, name = instance.flags(), f"VictoriaMetrics at {instance.reader.name}"
        if flags:
            instance.readable_age = None  # the server may have restarted with other flags
        retention = _duration(flags.get("retentionPeriod")) or instance.readable_age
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
                instance.delete(family, wire.NO_SUCH_HOST)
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
    return [f"{m.name}_{field}" for m in measurements for field in m.fields]


def _selector(names: list[str], filters: Mapping[str, str], more: str = "") -> str:
    """Return a selector that names each series in full, so it matches no other product's."""
    labels = (f',{name}="{value}"' for name, value in filters.items())
    return f'{{__name__=~"{"|".join(names)}"{"".join(labels)}{more}}}'


def _expiry(at: int) -> str:
    return iso(at + DETAIL_RETENTION)[:10]


def _expiry_tag(point: Point) -> str:
    return f",expires={_expiry(point.sample[0])}" if point.measurement.family == "detail" else ""


def _joined(step: int, columns: list[_Column]) -> tuple[list[Sample], bool]:
    """Join fields into each point's highest whole revision. Also say if every point has one."""
    first = columns[0][0]
    if all(timestamps == first for timestamps, _ in columns):
        # Without dedup, most samples are old revisions, so no row is made of those.
        latest = {at // step: index for index, at in enumerate(first)}.values()
        lists = first, *(values for _, values in columns)
        rows = zip(*(map(column.__getitem__, latest) for column in lists), strict=True)
        return wire.samples_of(step, rows), True
    by_time = [dict(zip(*column, strict=True)) for column in columns]
    complete = sorted(set(first).intersection(*by_time))
    samples = wire.samples_of(step, ((at, *(field[at] for field in by_time)) for at in complete))
    return samples, len(samples) == len({at // step for field in by_time for at in field})


def _duration(flag: str | None) -> int | None:
    """Parse a flag's duration into ms. A number with no unit is months."""
    parts = re.findall(r"([0-9]+(?:\.[0-9]+)?)(ms|[smhdwyM]|)", flag or "")
    return int(sum(float(number) * _UNITS[unit] for number, unit in parts)) if parts else None
