"""Checks that the figures of a portable report agree with each other."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime

from agentteam.core.home.keys import key_id_of
from agentteam.reports.comparison.fingerprints import scope_fingerprint

from .flags import is_limited
from .model import Controls, Portable, SessionUsage, Summary

Check = tuple[bool, str]  # whether a rule holds, and the sentence to show if not


def contradictions(report: Portable) -> Iterator[str]:
    """A sentence for each rule that the report breaks."""
    for checks in (_scope, _usage, _context, _controls):
        yield from (problem for holds, problem in checks(report) if not holds)


def _scope(report: Portable) -> Iterator[Check]:
    scope = report.scope
    yield _is_time(report.snapshot_at), "`snapshotAt` is no real time"
    of_run = scope.kind == "run"
    yield _is_time(scope.started_at or report.snapshot_at), "`scope.startedAt` is no real time"
    yield (scope.run_state is not None) == of_run, "`scope.runState` does not fit `scope.kind`"
    yield (scope.window_ms is None) == of_run, "`scope.windowMs` does not fit `scope.kind`"
    yield (
        report.comparability.scope
        == scope_fingerprint(scope.kind, scope.window_ms, scope.agent_count),
        "`comparability.scope` is not the fingerprint of `scope`",
    )


def _usage(report: Portable) -> Iterator[Check]:
    summary = report.summary
    total, root = summary.total_observed_input, summary.root_runtime_input
    rest = summary.unattributed_usage
    yield (
        _within(total, root, rest.input, exactly=True),
        "`totalObservedInput` is not `rootRuntimeInput` plus `unattributedUsage.input`",
    )
    yield _distinct([share.reason for share in rest.by_reason]), "`byReason` has a reason twice"
    yield (
        _within(rest.input, *(share.input for share in rest.by_reason), exactly=True)
        and _within(rest.output, *(share.output for share in rest.by_reason), exactly=True),
        "`unattributedUsage` is not the sum of `byReason`",
    )
    yield (
        _within(summary.observations, summary.invocations),
        "there are more `invocations` than `observations`",
    )
    sessions = summary.session_usage
    yield (
        _is_average(sessions.input, sessions),
        "the average in `sessionUsage` is not its `input` over its `invocations`",
    )
    # A query that was cut short can find a Run's calls and miss its launch.
    whole = not any(flag.code == "query_limit" for flag in report.data_quality)
    exactly = whole and not is_limited(report.data_quality, "cacheRead")
    yield (
        _within(root, summary.uncached_input, summary.cache_read, exactly=exactly),
        "`rootRuntimeInput` is not `uncachedInput` plus `cacheRead`",
    )
    yield (
        not whole or _is_average(root, summary),
        "`averageInputPerInvocation` is not `rootRuntimeInput` over `invocations`",
    )


def _context(report: Portable) -> Iterator[Check]:
    context, ledger = report.summary.context, report.ledger
    yield (
        _within(context.compiled, context.controllable, context.required_payload),
        "`controllable` and `requiredPayload` exceed `compiled`",
    )
    yield (
        _distinct([(row.id, row.kind) for row in ledger.blocks])
        and _distinct([row.tool for row in ledger.tool_output]),
        "the ledger has a row twice",
    )
    controllable = [row for row in ledger.blocks if row.kind == "controllable"]
    for name, figure, listed in (
        ("compiled", context.compiled, [row.materialized for row in ledger.blocks]),
        ("controllable", context.controllable, [row.materialized for row in controllable]),
        ("controllableExposure", context.controllable_exposure, [r.exposure for r in controllable]),
    ):
        if figure is not None:
            # The summary is that of the Runs, while the ledger takes in sessions too.
            excess = sum(filter(None, listed)) - figure
            yield (
                (excess >= 0 or ledger.truncated)
                and (excess <= 0 or report.summary.session_usage.sessions > 0),
                f"the ledger does not add up to `{name}`",
            )


def _controls(report: Portable) -> Iterator[Check]:
    controls = report.comparability
    yield (
        (controls.task_payload is not None) == (controls.task_state == "single"),
        "`taskPayload` does not fit `taskState`",
    )
    yield (
        not controls.root_complete or report.summary.root_runtime_input is not None,
        "`rootComplete` is true, but `rootRuntimeInput` is missing",
    )
    parts = (controls.runtime_name, controls.runtime_model, controls.runtime_version)
    yield (controls.runtime is not None) == all(parts), "`runtime` does not fit its three parts"
    blocks = controls.build_blocks
    yield (
        (controls.build is not None) == (blocks is not None and all(b.content for b in blocks)),
        "`build` does not fit `buildBlocks`",
    )
    yield _distinct([block.id for block in blocks or []]), "`buildBlocks` has a block twice"
    yield (
        controls.changed_variable is not None or controls.changed_variable_alias is None,
        "`changedVariableAlias` stands without `changedVariable`",
    )
    yield _has_one_key(controls), "a fingerprint was not made under `keyId`"


def _has_one_key(controls: Controls) -> bool:
    """Whether every fingerprint that the export made is under the export's key.

    The fingerprints of the task and of blocks are older, and may be under an earlier key.
    """
    made_at_export = (
        controls.launch,
        controls.runtime,
        controls.runtime_name,
        controls.runtime_model,
        controls.runtime_version,
        controls.build,
        controls.case,
        controls.workspace,
        controls.workspace_without_imports,
        controls.tools,
    )
    return all(key_id_of(found) == controls.key_id for found in made_at_export if found)


def _within(whole: int | None, *parts: int | None, exactly: bool = False) -> bool:
    """Whether the parts fit the whole. A missing figure contradicts nothing."""
    if whole is None:
        return True
    known = sum(part for part in parts if part is not None)
    return known == whole if exactly and None not in parts else known <= whole


def _is_average(total: int | None, figures: Summary | SessionUsage) -> bool:
    average, count = figures.average_input_per_invocation, figures.invocations
    if average is None:
        return True
    return total is not None and bool(count) and abs(average - total / (count or 1)) <= 0.5


def _distinct(items: Sequence[Hashable]) -> bool:
    return len(set(items)) == len(items)


def _is_time(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True
