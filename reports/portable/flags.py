"""Data-quality flags without the names that their local wording may hold."""

import re
from collections.abc import Iterable
from typing import Literal

from agentteam.core.model import quality

from .model import FLAGS, Flag

_BY_STATE: dict[quality.State, str] = {
    "no_data": "Nothing of this kind was observed in the report's scope.",
    "unsupported": "A runtime, or its version, does not report this.",
    "limited": "Some of the data is missing or ambiguous.",
    "disabled": "Detailed collection was off.",
}
_BY_CODE = {code: gap.reason for code, gap in quality.GAPS_BY_CODE.items()} | {
    "approximate_cost": "Part of the cost is approximate.",
    "detail_not_kept": "Part of the usage has no detail.",
    "incomplete_runs": "Root input is a lower bound.",
    "ledger_limit": "The ledger's smallest rows are left out.",
    "mixed_estimators": "Sizes from another estimator are left out.",
    "no_call_id": "Calls without an id cannot be counted.",
    "no_runs": "No call belongs to a recorded launch.",
    "query_limit": "The query was cut short.",
    "unknown_blocks": "Some context blocks were not logged.",
    "unknown_exposure": "The context of some calls is not known.",
    "unlogged_calls": "A runtime makes a kind of call that it never logs.",
    "unpriced": "A model has no known price.",
    "unreported_cache_read": "Some calls did not report their cache reads.",
}
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_./-]{0,63}")

# Where root input is a lower bound, so is every other sum that takes in root calls.
_DEPENDS_ON = dict.fromkeys(
    ("totalObservedInput", "uncachedInput", "cacheRead", "output", "invocations"),
    "rootRuntimeInput",
)


def cut_flag(field: str) -> Flag:
    """The flag of a field that was cut to keep the file within its limits."""
    reason = "Part or all of this is left out, so that the file stays within its limits."
    return Flag(
        state="limited", field=field, reason=reason, code="export_limit", applies_to="report"
    )


def portable_flags(flags: Iterable[quality.Flag]) -> list[Flag]:
    """One flag of each kind, without the Runs, Agents and models that the flags applied to."""
    kinds = dict.fromkeys((f.state, _word(f.field), _word(f.code), _subject(f)) for f in flags)
    found = [
        Flag(
            state=state,
            field=field,
            reason=_BY_CODE.get(code, _BY_STATE[state]),
            code=code,
            applies_to=subject,
        )
        for state, field, code, subject in kinds
    ]
    room = FLAGS - 4  # for those of the ledger, the build, the opportunities and this list
    return found if len(found) <= room else [*found[:room], cut_flag("dataQuality")]


def is_limited(flags: Iterable[Flag], figure: str) -> bool:
    """Whether a figure of the summary is only a lower bound."""
    fields = figure, _DEPENDS_ON.get(figure)
    return any(
        flag.state == "limited" and flag.field in fields and flag.applies_to != "sessions"
        for flag in flags
    )


def ledger_lacks(
    flags: Iterable[Flag], figure: Literal["compiled", "controllableExposure"]
) -> bool:
    """Whether any Run or session in the ledger lacks a part of the figure."""
    return any(flag.field == figure for flag in flags)


def _word(text: str) -> str:
    return text if _WORD.fullmatch(text) else "other"


def _subject(flag: quality.Flag) -> Literal["report", "runs", "sessions"]:
    if flag.applies_to == "sessions":
        return "sessions"
    return "runs" if flag.run_ref else "report"
