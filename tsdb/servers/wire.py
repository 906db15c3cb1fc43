"""Points as both servers store them: line protocol, with the revision in the timestamp."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from urllib.parse import quote, unquote

from agentteam.tsdb.port import Labels, Point, Sample, Selection
from agentteam.tsdb.schema import RETENTION_LABEL, Measurement

_ODD = re.compile(r"[^ !#$&-\[\]-~]")
_SEPARATORS = str.maketrans({",": r"\,", "=": r"\=", " ": r"\ "})


@lru_cache(maxsize=8192)
def stored_label(value: str) -> str:
    """Line protocol cannot carry every character, so those are written as in a URL."""
    return _ODD.sub(lambda found: found[0] if _is_plain(found[0]) else quote(found[0]), value)


def _is_plain(character: str) -> bool:
    return character.isprintable() and character not in '%"\\\ufffd'


def labels_of(measurement: Measurement, stored: Mapping[str, str]) -> Labels:
    return tuple([unquote(stored.get(name, "")) for name in measurement.labels])


def filters(measurement: Measurement, match: Mapping[str, str]) -> dict[str, str]:
    stored = {name: stored_label(value) for name, value in match.items()}
    return {**stored, "retention": RETENTION_LABEL[measurement.family]}


def line_protocol(points: Iterable[Point], more_tags: Callable[[Point], str]) -> str:
    lines = []
    for point in points:
        measurement, labels, (at, revision, *values) = point
        fields = ",".join(map("{}={}i".format, measurement.fields, values))
        lines.append(f"{_series(measurement, labels)}{more_tags(point)} {fields} {at + revision}\n")
    return "".join(lines)


@lru_cache(maxsize=4096)
def _series(measurement: Measurement, labels: Labels) -> str:
    tags = filters(measurement, dict(zip(measurement.labels, labels, strict=True)))
    # An empty label cannot be written, and reads back as empty when it is absent.
    given = (f",{name}={value.translate(_SEPARATORS)}" for name, value in tags.items() if value)
    return measurement.name + "".join(given)


def timestamps_of(selection: Selection) -> tuple[int, int]:
    """From the first to before the second lie all the revisions of the selected points."""
    step = selection.measurement.step
    return max(rounded_up(selection.start, step), 0), rounded_up(selection.end, step)


def rounded_up(at: int, step: int) -> int:
    return at + -at % step


def samples_of(step: int, rows: Iterable[tuple[int, ...]]) -> list[Sample]:
    """The highest revisions among rows of a timestamp and values, which are in order of time."""
    latest = {row[0] // step: row for row in rows}
    return [(index * step, row[0] % step) + row[1:] for index, row in latest.items()]  # noqa: RUF005
