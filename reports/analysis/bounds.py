"""Decides which figures of an analysis are lower bounds. Renderers only read the result."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from agentteam.core.model.quality import Flag

from .costs import Cost
from .model import Bounded, SideUsage, Summary

# These causes move a call, tell calls apart or leave out detail, but lose no token.
_NOTHING_LOST = frozenset({"bad_time", "reused_id", "torn_line", "detail_not_kept"})
# A flag on a cost may mean either direction, so `mark` asks the cost itself.
_COSTS = ("costUsd", "totalCostUsd")
# If a flag's field is a lower bound, so are these figures. Ratios and averages never are.
_DEPENDENTS = {
    "input": ("uncachedInput", "cacheRead", "invocations", "costUsd"),
    "output": ("costUsd",),
}


def lower_bounds(flags: Iterable[Flag]) -> set[str]:
    """Return the JSON keys of the figures that these flags make lower bounds."""
    fields = {flag.field for flag in flags if _loses_tokens(flag)}
    return fields.union(*(_DEPENDENTS.get(field, ()) for field in fields))


def _loses_tokens(flag: Flag) -> bool:
    """Return whether the flag says that something is missing from its figure."""
    return flag.state == "limited" and flag.code not in _NOTHING_LOST and flag.field not in _COSTS


def mark(
    group: Bounded | SideUsage | Summary,
    short: set[str],
    costs: Mapping[str, Cost],
    *nested: Struct,
) -> None:
    """Fill in a group's `limited` and `approximate`. `short` has the keys of its lower bounds."""
    short = short | {key for key, cost in costs.items() if cost.is_lower_bound}
    doubted = {key for key, cost in costs.items() if cost.doubts}
    group.limited = _present(short | doubted, group, *nested)
    group.approximate = _present(doubted - short, group)


def _present(keys: set[str], *parts: Struct) -> list[str]:
    """Return those of the JSON keys for which one of `parts` has a figure, in the parts' order."""
    return [
        key
        for part in (parts if keys else ())
        for name, key in zip(part.__struct_fields__, part.__struct_encode_fields__, strict=True)
        if key in keys and isinstance(getattr(part, name), int | float)
    ]
