"""Splits observed input into root and unattributed, so that the two add up exactly (R4)."""

from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from agentteam.queries.detail import Activity

from .grouping import shares
from .model import Unattributed


class Observed(NamedTuple):
    """The usage of one series of the totals, or of one call of a Run."""

    agent: str
    runtime: str
    origin: str
    input: int
    output: int


class AttributionFields(TypedDict):
    """The fields that the summary and each Agent's summary share."""

    total_observed_input: int | None
    root_runtime_input: int | None
    unattributed_usage: Unattributed


def attribute(
    observed: list[Observed], activity: Iterable[Activity], *, disabled: bool
) -> AttributionFields:
    """Split `observed`, which is all usage, by `activity`, the part of it that has detail."""
    tied = {tie: [0, 0] for tie in ("launch", "ambiguous", "none")}
    for usage in activity:
        if usage.origin == "root":
            tied[usage.tie][0] += usage.input
            tied[usage.tie][1] += usage.output
    root = tied["launch"]
    if disabled or not (observed or any(root)):
        return {
            "total_observed_input": sum(usage.input for usage in observed) if observed else None,
            "root_runtime_input": None,
            "unattributed_usage": Unattributed(input=None, output=None, by_reason=[]),
        }
    parts = [(usage.origin, usage.input, usage.output) for usage in observed]
    # Detail can exceed the totals only where a read was cut short, or a bucket was inherited.
    input = max(sum(usage.input for usage in observed if usage.origin == "root") - root[0], 0)
    output = max(sum(usage.output for usage in observed if usage.origin == "root") - root[1], 0)
    for reason, tie in (("ambiguous_launch", "ambiguous"), ("no_launch", "none")):
        part = reason, min(tied[tie][0], input), min(tied[tie][1], output)
        input, output = input - part[1], output - part[2]
        parts.append(part)
    by_reason = shares([*parts, ("detail_not_kept", input, output)])
    rest = sum(share.input for share in by_reason)
    return {
        "total_observed_input": root[0] + rest,
        "root_runtime_input": root[0],
        "unattributed_usage": Unattributed(
            input=rest, output=sum(share.output for share in by_reason), by_reason=by_reason
        ),
    }
