"""Splitting observed input into root and unattributed, so that the two add up exactly (R4)."""

from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from agentteam.queries.detail import Activity
from agentteam.reports.analysis.model import Unattributed

from .grouping import shares


class Observed(NamedTuple):
    agent: str
    runtime: str
    origin: str
    input: int
    output: int


class AttributionFields(TypedDict):
    total_observed_input: int | None
    root_runtime_input: int | None
    unattributed_usage: Unattributed


def attribute(
    observed: list[Observed], activity: Iterable[Activity], *, disabled: bool
) -> AttributionFields:
    """`observed` is all usage, from the totals. `activity` is the part that has evidence."""
    tied = {tie: [0, 0] for tie in ("launch", "ambiguous", "none")}
    for each in activity:
        if each.origin == "root":
            tied[each.tie][0] += each.input
            tied[each.tie][1] += each.output
    root = tied["launch"]
    if disabled or not (observed or any(root)):
        return {
            "total_observed_input": sum(each.input for each in observed) if observed else None,
            "root_runtime_input": None,
            "unattributed_usage": Unattributed(input=None, output=None, by_reason=[]),
        }
    parts = [(each.origin, each.input, each.output) for each in observed]
    # Evidence can exceed the totals only where a read was cut short, or a bucket was inherited.
    input = max(sum(each.input for each in observed if each.origin == "root") - root[0], 0)
    output = max(sum(each.output for each in observed if each.origin == "root") - root[1], 0)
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
