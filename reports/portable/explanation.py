"""Makes a portable explanation from a local one: figures under hashed ids, and no sentence."""

from agentteam.core.model import blocks
from agentteam.core.model.timeline import AGENT
from agentteam.reports.explain import model as local
from agentteam.reports.explain import parts
from agentteam.reports.explain.breakdown import Amount, rounded
from agentteam.reports.explain.privacy import without_session_text

from . import model
from .ids import Masker


def portable_explanation(report: local.Explanation, masker: Masker) -> model.Explanation:
    report = without_session_text(report)
    return model.Explanation(
        input=report.totals.input,
        cost_usd=report.totals.cost_usd,
        limited=list(report.totals.limited),
        approximate=list(report.totals.approximate),
        session_count=report.session_count,
        groups=[_part(group.id, group) for group in report.groups],
        parts=_parts(report.parts, masker),
        misses=[
            model.Misses(
                cause=found.cause, count=found.count, tokens=found.tokens, cost_usd=found.cost_usd
            )
            for found in report.misses
        ],
        never_used=[_masked(id, masker) for id in report.never_used[: model.EXPLANATION_ROWS]],
        findings=[
            model.Finding(
                kind=found.kind,
                subject=found.subject and _masked(found.subject, masker),
                cost_usd=found.cost_usd,
                saving_usd=found.saving_usd,
            )
            for found in report.findings[: model.EXPLANATION_ROWS]
        ],
    )


def _parts(listed: list[local.Part], masker: Masker) -> list[model.Part]:
    """Return the dearest parts, and the rest as one part, so that they still sum to the total."""
    kept, rest = listed[: model.EXPLANATION_ROWS - 1], listed[model.EXPLANATION_ROWS - 1 :]
    found = [_part(_masked(part.id, masker), part) for part in kept]
    if rest:
        whole, limited = Amount(), sorted({key for part in rest for key in part.limited})
        for part in rest:
            whole.add(part.input, part.cost_usd)
        usd = rounded(whole.usd)
        found.append(
            model.Part(id=blocks.OVERFLOW, input=whole.tokens, cost_usd=usd, limited=limited)
        )
    return found


def _part(id: str, part: local.Part | local.GroupTotal) -> model.Part:
    return model.Part(id=id, input=part.input, cost_usd=part.cost_usd, limited=list(part.limited))


def _masked(id: str, masker: Masker) -> str:
    """Return a part's id with the same hash as the ledger has for its block or tool."""
    if parts.is_fixed(id):
        return id
    if id.startswith(blocks.TOOL):
        return blocks.TOOL + masker.tool(id.removeprefix(blocks.TOOL))
    if id.startswith(AGENT):
        return AGENT + masker.block(id).partition(".")[2]
    return masker.block(id)
