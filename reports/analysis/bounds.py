"""Decides which figures of an analysis are lower bounds. Renderers only read the result."""

from collections.abc import Iterable

from msgspec import Struct

from agentteam.core.model.quality import Flag

# These causes move a call, tell calls apart or leave out detail, but lose no token.
_NOTHING_LOST = frozenset({"bad_time", "reused_id", "torn_line", "detail_not_kept"})
# Where a flag's field is short, so are these figures. Ratios and averages are never bounds.
_ALSO_SHORT = {
    "input": ("uncachedInput", "cacheRead", "invocations", "costUsd"),
    "output": ("costUsd",),
}


def short_figures(flags: Iterable[Flag]) -> set[str]:
    """Return the JSON keys of the figures that these flags make lower bounds."""
    fields = {flag.field for flag in flags if loses_tokens(flag)}
    return fields.union(*(_ALSO_SHORT.get(field, ()) for field in fields))


def loses_tokens(flag: Flag) -> bool:
    """Return whether the flag says that something is missing from its figure."""
    return flag.state == "limited" and flag.code not in _NOTHING_LOST


def present(keys: set[str], *parts: Struct) -> list[str]:
    """Return those of the JSON keys for which one of `parts` has a figure, in the parts' order."""
    return [
        key
        for part in (parts if keys else ())
        for name, key in zip(part.__struct_fields__, part.__struct_encode_fields__, strict=True)
        if key in keys and isinstance(getattr(part, name), int | float)
    ]
