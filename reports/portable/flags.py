"""Data-quality flags without the names that their local wording may hold."""

import re
from collections.abc import Iterable

from ...evidence import quality
from .model import FLAGS, Flag

_REASONS: dict[quality.State, str] = {
    "no_data": "Nothing of this kind was observed in the report's scope.",
    "unsupported": "A runtime, or its version, does not report this.",
    "limited": "Some of the evidence is missing or ambiguous.",
    "disabled": "Detailed collection was off.",
}
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_./-]{0,63}")

LEDGER_CUT = Flag(
    state="limited",
    field="ledger",
    code="export_truncated",
    reason="The ledger lists only its largest rows, so that the file fits the import limit.",
)
BUILD_CUT = Flag(
    state="limited",
    field="build",
    code="export_truncated",
    reason="The build has too many blocks to fit the import limit, so it is left out.",
)
_FLAGS_CUT = Flag(
    state="limited",
    field="dataQuality",
    code="export_truncated",
    reason="There are more flags than a portable report holds.",
)


def portable_flags(flags: Iterable[quality.Flag]) -> list[Flag]:
    """One flag for each state, field and code, whichever Runs, Agents or models it applied to."""
    kinds = dict.fromkeys((flag.state, _word(flag.field), _word(flag.code)) for flag in flags)
    found = [
        Flag(state=state, field=field, code=code, reason=_reason(state, code))
        for state, field, code in kinds
    ]
    room = FLAGS - 3  # the three flags above must still fit
    return found if len(found) <= room else [*found[:room], _FLAGS_CUT]


def _word(text: str) -> str:
    return text if _WORD.fullmatch(text) else "other"


def _reason(state: quality.State, code: str) -> str:
    gap = quality.GAPS_BY_CODE.get(code)
    return gap.reason if gap else _REASONS[state]
