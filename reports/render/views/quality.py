"""The data-quality notes under a report's tables."""

from collections.abc import Iterable

from agentteam.core.model.quality import Flag, State
from agentteam.reports.render.document import (
    Element,
    Heading,
    Items,
    Style,
    Styled,
    Text,
    UserText,
    joined,
)

# What a runtime never logs. Nobody can act on these, and a note that is always there gets
# ignored, so only the JSON and `doctor` have them.
STANDING_LIMITS = frozenset({"unlogged_calls", "unlisted_calls", "unreported_cache_write"})
_STYLES: dict[State, Style] = {
    "limited": "warning",
    "disabled": "notice",
    "unsupported": "dim",
    "no_data": "dim",
}
_SUBJECTS_SHOWN = 4


def worth_printing(flags: Iterable[Flag]) -> list[Flag]:
    """Return the flags that are not standing limits of a runtime, the most serious first."""
    order = list(_STYLES)
    kept = (flag for flag in flags if flag.code not in STANDING_LIMITS)
    return sorted(kept, key=lambda flag: order.index(flag.state))


def quality_lines(flags: Iterable[Flag]) -> list[str]:
    """Return one plain line for each cause, for the standard error of a CSV export."""
    return list(dict.fromkeys(f"{flag.state}: {flag.reason}" for flag in worth_printing(flags)))


def quality_notes(flags: Iterable[Flag]) -> list[Element]:
    """Return a section with one item for each cause, however many figures the cause touches."""
    causes: dict[tuple[str, str], list[Flag]] = {}
    for flag in worth_printing(flags):
        causes.setdefault((flag.code, flag.reason), []).append(flag)
    notes = [_note(alike) for alike in causes.values()]
    return [Heading("Data quality"), Items(notes)] if notes else []


def _note(alike: list[Flag]) -> Text:
    first = alike[0]
    subjects = dict.fromkeys(flag.run_ref or flag.model or flag.runtime for flag in alike)
    names: list[Text] = [UserText(name) for name in subjects if name]
    if len(names) > _SUBJECTS_SHOWN:
        names[_SUBJECTS_SHOWN - 1 :] = [f"{len(names) - _SUBJECTS_SHOWN + 1} more"]
    state = first.state.replace("_", " "), (" (", joined(names), ")") if names else "", ":"
    advice = (" ", Styled(first.advice, "dim")) if first.advice else ""
    return Styled(state, _STYLES[first.state]), " ", first.reason, advice
