"""Makes a portable report from a local one. Only values that are copied by name get through."""

import json
from bisect import bisect_left
from dataclasses import replace
from datetime import datetime

from agentteam.core import limits
from agentteam.core.errors import InputError, ProductError
from agentteam.core.home.keys import Key
from agentteam.reports.analysis import model as local

from . import model
from .flags import cut_flag, portable_flags
from .ids import Masker, covers
from .importing import read_portable
from .names import remember_names


def export_analysis(
    analysis: local.Analysis,
    key: Key,
    names_folder: str | None = None,
    explanation: model.Explanation | None = None,
) -> bytes:
    """The content of a portable file.

    If `names_folder` is the state folder, the names that were hashed are kept there for `compare`.
    """
    masker = Masker(key)
    report = replace(portable_of(analysis, masker), explanation=explanation)
    content = _within_limits(report).to_json()
    try:
        # A fault must show now, while the Run can still be exported again.
        read_portable(content, "the export")
    except InputError as error:
        raise ProductError(f"This is a fault in agentteam-token: {error}") from None
    if names_folder is not None:
        at = datetime.fromisoformat(analysis.snapshot_at)
        remember_names(names_folder, masker.names, int(at.timestamp() * 1000))
    return content


def portable_of(analysis: local.Analysis, masker: Masker) -> model.Portable:
    """The portable form of a report, before it is cut to the size of a file."""
    declared = _declared_ids(analysis)
    flags = portable_flags(analysis.data_quality)
    if len(analysis.opportunities) > model.OPPORTUNITIES:
        flags.append(cut_flag("opportunities"))
    return model.Portable(
        schema="agentteam-token-analysis/v2",
        portable=True,
        snapshot_at=analysis.snapshot_at,
        scope=_scope(analysis),
        summary=_summary(analysis.summary),
        ledger=_ledger(analysis.ledger, masker),
        opportunities=[
            model.Opportunity(
                kind=found.kind,
                id=masker.block(found.id, declared=found.id in declared),
                size=found.size,
                exposure=found.exposure,
                share_of_input=found.share_of_input,
            )
            for found in analysis.opportunities[: model.OPPORTUNITIES]
        ],
        comparability=_controls(analysis, masker, declared),
        data_quality=flags,
    )


def _declared_ids(analysis: local.Analysis) -> set[str]:
    """The block ids that an orchestrator declared, which stay readable."""
    parts = analysis.comparability.build_blocks or []
    in_build = {part.id for part in parts if part.declared}
    return in_build | {row.id for row in analysis.ledger.blocks if row.declared}


def _scope(analysis: local.Analysis) -> model.Scope:
    scope = analysis.scope
    if scope.kind != "run":
        return model.Scope(
            kind=scope.kind,
            window_ms=scope.window_ms,
            agent_count=scope.agent_count,
            run_state=None,
        )
    active = analysis.runs[0].active_at_snapshot if analysis.runs else None
    return model.Scope(
        kind="run",
        window_ms=None,
        agent_count=scope.agent_count,
        run_state="unknown" if active is None else "active" if active else "ended",
        started_at=analysis.runs[0].started_at if analysis.runs else None,
    )


def _summary(summary: local.Summary) -> model.Summary:
    rest, context, sessions = summary.unattributed_usage, summary.context, summary.session_usage
    return model.Summary(
        total_observed_input=summary.total_observed_input,
        root_runtime_input=summary.root_runtime_input,
        unattributed_usage=model.Unattributed(
            input=rest.input,
            output=rest.output,
            by_reason=[
                model.Share(reason=share.reason, input=share.input, output=share.output)
                for share in rest.by_reason
            ],
        ),
        uncached_input=summary.uncached_input,
        cache_read=summary.cache_read,
        output=summary.output,
        observations=summary.observations,
        invocations=summary.invocations,
        average_input_per_invocation=summary.average_input_per_invocation,
        context=model.ContextSizes(
            compiled=context.compiled,
            controllable=context.controllable,
            required_payload=context.required_payload,
            controllable_exposure=context.controllable_exposure,
        ),
        cost_usd=summary.cost_usd,
        total_cost_usd=summary.total_cost_usd,
        limited=list(summary.limited),
        approximate=list(summary.approximate),
        session_usage=model.SessionUsage(
            sessions=sessions.sessions,
            input=sessions.input,
            invocations=sessions.invocations,
            average_input_per_invocation=sessions.average_input_per_invocation,
        ),
    )


def _ledger(ledger: local.Ledger, masker: Masker) -> model.Ledger:
    return model.Ledger(
        estimator=model.Estimator(name=ledger.estimator.name, version=ledger.estimator.version),
        truncated=ledger.truncated,
        blocks=[
            model.LedgerRow(
                id=masker.block(row.id, declared=row.declared),
                kind=row.kind,
                declared=row.declared,
                size=row.size,
                materialized=row.materialized,
                exposure=row.exposure,
                calls=row.calls,
            )
            for row in ledger.blocks
        ],
        tool_output=[
            model.ToolOutput(
                tool=masker.tool(row.tool), materialized=row.materialized, exposure=row.exposure
            )
            for row in ledger.tool_output
        ],
        input=ledger.input,
        unexplained=ledger.unexplained,
    )


def _controls(analysis: local.Analysis, masker: Masker, declared: set[str]) -> model.Controls:
    found = analysis.comparability
    variable = alias = None
    if found.changed_variable is not None:
        variable = masker.block(found.changed_variable)
        if variable != found.changed_variable and any(
            covers(found.changed_variable, block_id) for block_id in declared
        ):
            variable, alias = found.changed_variable, variable
    build_blocks = None
    if found.build_blocks is not None:
        build_blocks = [
            model.BuildBlock(id=masker.block(part.id, declared=part.declared), content=part.content)
            for part in found.build_blocks
        ]
        build_blocks.sort(key=lambda block: block.id)  # the order of the names would hint at them
    return model.Controls(
        key_id=masker.key.id,
        scope=found.scope,
        launch=found.launch,
        runtime=found.runtime,
        runtime_name=found.runtime_name,
        runtime_model=found.runtime_model,
        runtime_version=found.runtime_version,
        build=found.build,
        build_blocks=build_blocks,
        declared_build=found.declared_build,
        task_payload=found.task_payload,
        task_state=found.task_state,
        root_complete=found.root_complete,
        case=found.case,
        workspace=found.workspace,
        tools=found.tools,
        changed_variable=variable,
        changed_variable_alias=alias,
        cache_state=found.cache_state,
        outcome=found.outcome,
        changed_variable_exact=found.changed_variable_exact,
        workspace_without_imports=found.workspace_without_imports,
        first_call_cache_read=_first_call_cache_read(analysis),
        from_evidence=found.from_evidence,
    )


def _first_call_cache_read(analysis: local.Analysis) -> int | None:
    """What a Run's first root call read from the cache. None if that call may be missing."""
    if not (analysis.comparability.root_complete and analysis.runs):
        return None
    calls = analysis.runs[0].calls or []
    return next((call.cache_read for call in calls if call.origin == "root"), None)


def _within_limits(report: model.Portable) -> model.Portable:
    """Cut a report until an import accepts it: the ledger's rows first, then the build."""
    blocks = report.comparability.build_blocks or []
    if len(blocks) > limits.BLOCKS_PER_CONTEXT or not _fits(_with_rows(report, 0)):
        report = replace(
            report,
            comparability=replace(report.comparability, build=None, build_blocks=None),
            data_quality=[*report.data_quality, cut_flag("build")],
        )
    if _fits(whole := _with_rows(report, limits.LEDGER_ROWS)):
        return whole
    too_many = bisect_left(
        range(limits.LEDGER_ROWS), True, key=lambda rows: not _fits(_with_rows(report, rows))
    )
    return _with_rows(report, too_many - 1)


def _with_rows(report: model.Portable, rows: int) -> model.Portable:
    ledger = report.ledger
    if max(len(ledger.blocks), len(ledger.tool_output)) <= rows:
        return report
    cut = replace(
        ledger, truncated=True, blocks=ledger.blocks[:rows], tool_output=ledger.tool_output[:rows]
    )
    return replace(report, ledger=cut, data_quality=[*report.data_quality, cut_flag("ledger")])


def _fits(report: model.Portable) -> bool:
    """Whether the file is small enough, even saved with four spaces, CRLF, escapes and a BOM."""
    text = json.dumps(model.portable_adapter().dump_python(report, by_alias=True), indent=4)
    return len(text) + text.count("\n") + len(b"\xef\xbb\xbf\r\n") <= limits.ARTIFACT_BYTES
