"""InfluxQL over `/query`, which InfluxDB 1 and 2 both answer."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import msgspec

from agentteam.tsdb.schema import RETENTION_LABEL, Family

from .endpoint import Endpoint


class Series(msgspec.Struct):
    """One series of an answer, or one chunk of a long series."""

    tags: dict[str, str] = {}
    values: list[tuple[Any, ...]] = []


class _Result(msgspec.Struct):
    series: list[Series] = []
    error: str = ""


class _Answer(msgspec.Struct):
    results: list[_Result] = []
    error: str = ""


def query(endpoint: Endpoint, database: str, statement: str) -> Iterator[Series]:
    """Run statements, and yield their series as they arrive."""
    # Without chunks, `max-row-limit` would shorten the answer.
    form = {"db": database, "q": statement, "epoch": "ms", "chunked": "true"}
    lines = filter(bytes.strip, endpoint.post_form("/query", form))
    for line in chain([next(lines, b"")], lines):  # InfluxDB always sends at least one line
        try:
            answer = msgspec.json.decode(line, type=_Answer)
        except ValueError:
            raise endpoint.garbled("InfluxDB's", line) from None
        # Errors come with status 200.
        if error := answer.error or "".join(result.error for result in answer.results):
            raise endpoint.denial(error)
        for result in answer.results:
            yield from result.series


def policy_of(family: Family) -> str:
    """Return the name of the retention policy that holds a family."""
    return f"agentteam_{RETENTION_LABEL[family]}"


def where(filters: Mapping[str, str]) -> str:
    quoted = {name: value.replace("'", r"\'") for name, value in filters.items()}
    return " AND ".join(f"\"{name}\" = '{value}'" for name, value in quoted.items())
