"""Why a figure is missing or incomplete."""

from typing import Literal, NamedTuple

from msgspec import Struct

State = Literal["no_data", "unsupported", "limited", "disabled"]


class Flag(Struct, frozen=True, rename="camel", omit_defaults=True):
    """One `dataQuality` entry. `code` is stable; `reason` and `advice` are for people."""

    state: State
    field: str
    reason: str
    code: str
    advice: str | None = None
    count: int | None = None
    runtime: str | None = None
    model: str | None = None
    agent: str | None = None
    run_ref: str | None = None
    applies_to: Literal["sessions"] | None = None  # with neither this nor `run_ref`: the summary


# Bits of `Observation.flags`. They are stored, so no bit may change its meaning.
UNFINISHED = 1 << 8
CONFLICT = 1 << 9
AMBIGUOUS_COUNTER = 1 << 10
UNPROVED_REMAINDER = 1 << 11
BROKEN_LINE = 1 << 12
UNKNOWN_FORMAT = 1 << 13
REUSED_ID = 1 << 14
BAD_TIME = 1 << 15
UNLOGGED_COMPACTION = 1 << 16
UNMARKED_FORK = 1 << 17
TOO_LARGE = 1 << 18
AGENT_OVERFLOW = 1 << 19
MODEL_OVERFLOW = 1 << 20
PARTIAL_OUTPUT = 1 << 21
PLACEHOLDER_OUTPUT = 1 << 22
UNCOVERED = 1 << 23
ANY_GAP = ~0xFF
NOT_FINAL = UNFINISHED | PARTIAL_OUTPUT | PLACEHOLDER_OUTPUT  # a later report may say more


class Gap(NamedTuple):
    """One cause of incomplete figures. `fields` are those that it affects; cost follows output."""

    code: str
    fields: tuple[str, ...]
    reason: str
    advice: str


_TOKENS = ("input", "output")
GAPS = {
    UNFINISHED: Gap(
        "unfinished_call",
        _TOKENS,
        "A call began but has no final numbers, so the figures are a lower bound.",
        "The numbers count once the runtime logs them. It logs none for a cut or killed call.",
    ),
    PARTIAL_OUTPUT: Gap(
        "partial_output",
        ("output",),
        "A call was logged before its response ended: its input is exact, and its output is a "
        "lower bound.",
        "An interrupted call's final output is in no log.",
    ),
    PLACEHOLDER_OUTPUT: Gap(
        "placeholder_output",
        ("output",),
        "Claude Code up to 2.1.52 logged most calls' output before it was final: input is exact, "
        "and output is a lower bound.",
        "Later releases log the final count. These logs cannot be repaired.",
    ),
    CONFLICT: Gap(
        "conflicting_duplicate",
        _TOKENS,
        "One call was reported twice with different input; the larger counts.",
        "Give each call an id of its own.",
    ),
    AMBIGUOUS_COUNTER: Gap(
        "ambiguous_counter",
        _TOKENS,
        "A cumulative counter fell, or has no earlier snapshot, so one step is not counted.",
        "Update the runtime, or have the orchestrator send a zero snapshot first.",
    ),
    UNPROVED_REMAINDER: Gap(
        "unproved_remainder",
        _TOKENS,
        "A session's own total does not fit its listed calls, so unlisted calls may be missing.",
        "This follows a killed launch. Let the runtime exit by itself.",
    ),
    BROKEN_LINE: Gap(
        "broken_line",
        _TOKENS,
        "A log line is not valid JSON and was skipped.",
        "`agentteam token doctor` names the file.",
    ),
    UNKNOWN_FORMAT: Gap(
        "unknown_format",
        _TOKENS,
        "A record has a shape or version that is not known, or fails its sum checks.",
        "Update agentteam-token. `agentteam token doctor` names the file.",
    ),
    REUSED_ID: Gap(
        "reused_id",
        ("invocations",),
        "A gateway gave several calls one id, so they were told apart by their input.",
        "Have the gateway pass on the provider's request id.",
    ),
    BAD_TIME: Gap(
        "bad_time",
        ("input",),
        "A call's time is missing or impossible, so it counts at the time of the record before.",
        "Check the clock of the machine that ran it.",
    ),
    UNLOGGED_COMPACTION: Gap(
        "unlogged_compaction",
        _TOKENS,
        "The log shows a compaction but not its usage.",
        "Some runtimes and older releases never log it.",
    ),
    UNMARKED_FORK: Gap(
        "unmarked_fork",
        _TOKENS,
        "A fork's original is gone and nothing marks where its copied history ends.",
        "Restore the original log, if you have it.",
    ),
    TOO_LARGE: Gap(
        "too_large",
        _TOKENS,
        "A log line, or what a compressed log expands to, is past the limit and was skipped.",
        "`agentteam token doctor` names the file.",
    ),
    UNCOVERED: Gap(
        "uncovered_days",
        _TOKENS,
        "Nothing was collected for longer than this runtime keeps its logs, so usage on these "
        "days may be missing.",
        "Deleted logs cannot be read again. From now on, run `agentteam token setup`, or any "
        "report more often than the runtime deletes its logs.",
    ),
    AGENT_OVERFLOW: Gap(
        "agent_overflow",
        ("agent",),
        "There are more Agents than the limit; the rest count under `(overflow)`.",
        "Raise `limits.agents` in tsdb.yaml.",
    ),
    MODEL_OVERFLOW: Gap(
        "model_overflow",
        ("model",),
        "There are more models than the limit; the rest count under `(overflow)`.",
        "Raise `limits.models` in tsdb.yaml.",
    ),
}
GAPS_BY_CODE = {gap.code: gap for gap in GAPS.values()}
