"""Why two reports are not comparable, or only descriptive, and what would change that."""

from collections.abc import Callable, Iterator

from agentteam.core.clock import HOUR
from agentteam.core.text import counted, quoted
from agentteam.reports.portable.model import Controls, Portable

from .controls import CONTROLS, differs, mixes_sources
from .fingerprints import CacheState, TaskState
from .model import Reason
from .pair import Pair, measured_cache_state

_TASK_PROBLEMS: dict[TaskState, tuple[str, str]] = {
    "none": (
        "No task was seen on {}.",
        "Give the Run one prompt. An orchestrator sends a task event.",
    ),
    "unavailable": (
        "The task's identity is unavailable on {}, as it is with an attachment.",
        "Run the task as text alone, with no attachment.",
    ),
    "invalid": ("The task's fingerprint is invalid on {}.", "Run the task again."),
    "several": (
        "There are several different tasks on {}.",
        "Give each Run one prompt.",
    ),
}

_WEAK_DECLARATIONS: list[tuple[Callable[[Controls], object], object, str, str, str, str]] = [
    (
        lambda c: c.changed_variable, None, "changedVariable", "missing",
        "The changed variable is missing on {}.",
        "Name what you changed with --changed-variable, the same for both sides.",
    ),
    (
        lambda c: c.outcome, "unknown", "outcome", "missing",
        "The outcome is unknown on {}.",
        "Check that the task was done, then declare --outcome success.",
    ),
    (
        lambda c: c.outcome, "failure", "outcome", "failure",
        "The outcome is a failure on {}.",
        "Compare two Runs that both did the task.",
    ),
]  # fmt: skip


def _reason(field: str, code: str, reason: str, advice: str) -> Reason:
    return Reason(field=field, code=code, reason=reason, advice=advice)


def _sides_with(pair: Pair, control: Callable[[Controls], object], value: object) -> str:
    return pair.sides(lambda side: control(side.comparability) == value)


def mismatches(pair: Pair) -> Iterator[Reason]:
    """The reasons that make a pair `not_comparable`."""
    first, second = pair.controls
    if first.scope != second.scope:
        scopes = (side.scope for side in (pair.baseline, pair.candidate))
        words = [scope_in_words(s.kind, s.window_ms, s.agent_count) for s in scopes]
        yield _reason(
            "scope",
            "differs",
            f"The scope differs: {words[0]} against {words[1]}.",
            "Export both with --run, or with the same --window over as many Agents.",
        )
    if sides := pair.sides(lambda side: side.scope.kind != "run" and _has_declarations(side)):
        yield _reason(
            "scope",
            "declared_without_run",
            f"Controls are declared on {sides}, whose scope is not a Run.",
            "Export both with --run.",
        )
    yield from _differing_fingerprints(pair)
    for field, flag, values in (
        ("cacheState", "cache state", pair.cache_states),
        ("outcome", "outcome", [first.outcome, second.outcome]),
    ):
        if values[0] != values[1] and "unknown" not in values:
            yield _reason(
                field,
                "differs",
                f"The {flag} differs: {values[0]} against {values[1]}.",
                f"Run a side again, so that both have the same {flag}.",
            )
    if pair.variable_relation() == "differs":
        variables = [pair.listed([c.changed_variable or ""]) for c in pair.controls]
        yield _reason(
            "changedVariable",
            "differs",
            f"The changed variable differs: {variables[0]} against {variables[1]}.",
            "Declare the same --changed-variable for both.",
        )
    yield from _differing_builds(pair)


def _differing_fingerprints(pair: Pair) -> Iterator[Reason]:
    differing = [c for c in CONTROLS if differs(pair, c)]
    if pair.relation(lambda c: c.runtime) == "differs" and not any(
        control.field == "runtime" for control in differing
    ):
        differing.insert(0, CONTROLS[0])
    for control in differing:
        reason = f"The sides differ in the {control.words}."
        yield _reason(control.field, "differs", reason, control.if_different)
    if pair.relation(lambda c: c.task_payload) == "differs":
        yield _reason(
            "taskPayload",
            "differs",
            "The sides differ in the task.",
            "Give both Runs the same prompt, character for character.",
        )


def _differing_builds(pair: Pair) -> Iterator[Reason]:
    differing = pair.differing_blocks()
    if pair.variable_relation() == "lacking":
        if pair.builds_differ():
            where = f" in {pair.listed(differing)}" if differing else ""
            sides = _sides_with(pair, lambda c: c.changed_variable, None)
            yield _reason(
                "build",
                "undeclared_change",
                f"The builds differ{where}, and the changed variable is missing on {sides}.",
                "Name the one block that you changed with --changed-variable, on both sides.",
            )
    elif pair.variable_names_a_block() and (
        others := [found for found in differing if pair.outside_variable(found)]
    ):
        yield _reason(
            "build",
            "other_block_differs",
            f"The builds also differ outside the changed variable, in {pair.listed(others)}.",
            "Undo the other changes and run again, or declare a prefix that covers them all.",
        )
    elif len(differing) > 1 and _variable_is_unexplained(pair):
        yield _names_no_block(pair)


def _variable_is_unexplained(pair: Pair) -> bool:
    return pair.variable_relation() == "same" and not (
        pair.variable_names_a_block() or pair.variable_names_the_build()
    )


def _names_no_block(pair: Pair) -> Reason:
    return _reason(
        "changedVariable",
        "names_no_block",
        f"{quoted(pair.variable() or '')} names no block, yet the builds differ in "
        f"{pair.listed(pair.differing_blocks())}.",
        "Change one block, and name that block or its file with --changed-variable.",
    )


def doubts(pair: Pair) -> Iterator[Reason]:
    """The reasons that make a pair with no mismatch `descriptive`."""
    if not pair.same_key:
        yield _other_key("key", "The reports were")
    if pair.baseline.scope.kind != "run" or pair.candidate.scope.kind != "run":
        yield _reason(
            "scope",
            "not_run_scoped",
            "The scope is a window of whatever work was done in it, not a Run.",
            "Run one task on each side, and export each with --run and the declarations.",
        )
        return
    yield from _lacking_controls(pair)
    yield from _weak_declarations(pair)
    if "unknown" in pair.cache_states:
        yield _unknown_cache_state(pair)
    if pair.differing_blocks() and _variable_is_unexplained(pair):
        yield _names_no_block(pair)
    if pair.relation(lambda c: c.launch) == "same":
        yield _reason(
            "launch",
            "same_launch",
            "Both sides are the same launch.",
            "Start the runtime again for the candidate.",
        )
    if sides := _sides_with(pair, lambda c: c.root_complete, False):
        yield _reason(
            "rootRuntimeInput",
            "incomplete",
            f"Root input is missing or only a lower bound on {sides}.",
            "`analyze --run` says what is missing. Wait until every call has finished.",
        )


def _lacking_controls(pair: Pair) -> Iterator[Reason]:
    for control in CONTROLS:
        if sides := _sides_with(pair, control.fingerprint, None):
            reason = f"Nothing is known of the {control.words} on {sides}."
            yield _reason(control.field, "missing", reason, control.if_lacking)
        elif mixes_sources(pair, control):
            yield _reason(
                control.field,
                "declared_on_one_side",
                f"--{control.field} is declared on one side, and taken from evidence on the other.",
                "Declare it for both sides, or for neither.",
            )
    for state, (reason, advice) in _TASK_PROBLEMS.items():
        if sides := _sides_with(pair, lambda c: c.task_state, state):
            yield _reason("taskPayload", state, reason.format(sides), advice)
    if sides := _sides_with(pair, lambda c: c.build, None):
        yield _reason(
            "build",
            "missing",
            f"The build is missing on {sides}: what its first root call held is not fully known.",
            "Start the runtime with `agentteam token run`. An orchestrator sends each block's "
            "`text` or `content`, and marks calls `exposed`.",
        )
    if pair.same_key and pair.relation(lambda c: c.task_payload) == "other_key":
        yield _other_key("taskPayload", "The tasks were")
    if pair.same_key and pair.has_foreign_parts():
        yield _other_key("build", "The builds were")


def _weak_declarations(pair: Pair) -> Iterator[Reason]:
    for control, value, field, code, reason, advice in _WEAK_DECLARATIONS:
        if sides := _sides_with(pair, control, value):
            yield _reason(field, code, reason.format(sides), advice)


def cache_difference(first: CacheState, second: CacheState) -> str | None:
    """The sentence to show if one side began cold and the other warm."""
    if {first, second} != {"cold", "warm"}:
        return None
    return (
        f"The baseline began with a {first} cache and the candidate with a {second} one, so cost "
        "differs for that reason too."
    )


def _unknown_cache_state(pair: Pair) -> Reason:
    first, second = map(measured_cache_state, pair.controls)
    if difference := cache_difference(first, second):
        return _reason(
            "cacheState",
            "measured_difference",
            difference,
            "Start both warm, by running each soon after another run, or both cold, by waiting "
            "until the provider's cache has expired.",
        )
    unknown = [state == "unknown" for state in pair.cache_states]
    sides = "both sides" if all(unknown) else "the baseline" if unknown[0] else "the candidate"
    return _reason(
        "cacheState",
        "missing",
        f"The cache state is unknown on {sides}.",
        "Start both Runs cold, or both warm, and declare that with --cache-state.",
    )


def _other_key(field: str, subject: str) -> Reason:
    return _reason(
        field,
        "different_keys",
        f"{subject} fingerprinted under different keys, so whether they agree is unknown.",
        "Make both Runs on one machine, or first copy the file `key` in the state folder from "
        "one machine to the other.",
    )


def _has_declarations(report: Portable) -> bool:
    c = report.comparability
    typed = c.case or c.workspace or c.tools or c.changed_variable
    return bool(typed) or c.cache_state != "unknown" or c.outcome != "unknown"


def scope_in_words(kind: str, window_ms: int | None, agent_count: int) -> str:
    """A scope as a phrase, such as "7 days of 3 Agents"."""
    if window_ms is None:
        return "one Run"
    hours = window_ms / HOUR
    span = f"{hours / 24:g} days" if hours > 24 and hours % 24 == 0 else f"{hours:g} h"
    if kind == "agent":
        return f"{span} of one chosen Agent"
    return f"{span} of {counted(agent_count, 'Agent')}"
