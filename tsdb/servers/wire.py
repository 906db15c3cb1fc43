"""Points as both servers store them: line protocol, with the revision in the timestamp."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from urllib.parse import quote, unquote

from agentteam.tsdb.port import Labels, Point, Sample, Selection
from agentteam.tsdb.schema import RETENTION_LABEL, Family, Measurement

NO_SUCH_HOST = "(none)"  # deleting its points tests the right to delete
_ODD = re.compile(r"[^ !#$&-\[\]-~]")
_SEPARATORS = str.maketrans({",": r"\,", "=": r"\=", " ": r"\ "})


@lru_cache(maxsize=8192)
def stored_label(value: str) -> str:
    """Percent-encode the characters of a label that line protocol cannot carry."""
    return _ODD.sub(lambda found: found[0] if _is_plain(found[0]) else quote(found[0]), value)


def _is_plain(character: str) -> bool:
    return character.isprintable() and character not in '%"\\\ufffd'


def labels_of(measurement: Measurement, stored: Mapping[str, str]) -> Labels:
    return tuple([unquote(stored.get(name, "")) for name in measurement.labels])


def filters(family: Family, match: Mapping[str, str]) -> dict[str, str]:
    """Return the stored labels that select `match` within a family."""
    stored = {name: stored_label(value) for name, value in match.items()}
    return {**stored, "retention": RETENTION_LABEL[family]}


def line_protocol(
    points: Iterable[Point],
    more_tags: Callable[[Point], str] = lambda point: "",
    *,
    repeat_lone_field: bool = False,
) -> str:
    """Return one line for each point, stamped with its time plus its revision."""
    lines = []
    for point in points:
        measurement, labels, (at, revision, *values) = point
        fields = ",".join(map("{}={}i".format, measurement.fields, values))
        if repeat_lone_field and len(values) == 1:
            fields = f"{fields},{fields}"
        lines.append(f"{_series(measurement, labels)}{more_tags(point)} {fields} {at + revision}\n")
    return "".join(lines)


@lru_cache(maxsize=4096)
def _series(measurement: Measurement, labels: Labels) -> str:
    tags = filters(measurement.family, dict(zip(measurement.labels, labels, strict=True)))
    # An empty label cannot be written, and reads back as empty when it is absent.
    given = (f",{name}={value.translate(_SEPARATORS)}" for name, value in tags.items() if value)
    return measurement.name + "".join(given)


def timestamps_of(selection: Selection) -> tuple[int, int]:
    """Return the half-open range of timestamps that holds every selected point's revisions."""
    step = selection.measurement.step
    return max(rounded_up(selection.start, step), 0), rounded_up(selection.end, step)


def rounded_up(at: int, step: int) -> int:
    return at + -at % step


def samples_of(step: int, rows: Iterable[tuple[int, ...]]) -> list[Sample]:
    """Return each point's highest revision, given rows of (timestamp, *values) in time order."""
    latest = {row[0] // step: row for row in rows}
    return [(index * step, row[0] % step) + row[1:] for index, row in latest.items()]  # noqa: RUF005
