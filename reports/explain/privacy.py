"""Takes out of an explanation what may be shown to its user, but never saved or posted (E8)."""

from collections import defaultdict

from msgspec.structs import replace

from . import parts
from .breakdown import Amount, rounded
from .model import Explanation, Finding, FindingKind, Part

# The names in these are servers, skills, sub-agent types and models, as parts and totals have.
_NAMES_ARE_IDS: tuple[FindingKind, ...] = (
    "never_used",
    "subagent_model",
    "cache_change",
    "cache_unused",
)


def without_session_text(report: Explanation) -> Explanation:
    """Return a copy with no title, session id, branch, file name or command."""
    return replace(
        report,
        parts=_by_id(report.parts),
        findings=list(map(_without_names, report.findings)),
        sessions=[
            replace(session, id=None, title="", branch=None, resume=None)
            for session in report.sessions
        ],
        calls=report.calls and [replace(call, subagent=None, entered=[]) for call in report.calls],
        additions=report.additions
        and [replace(addition, name="", subagent=None) for addition in report.additions],
        subagents=report.subagents
        and [replace(subagent, id="", title="") for subagent in report.subagents],
    )


def _without_names(finding: Finding) -> Finding:
    if finding.kind in _NAMES_ARE_IDS:
        return replace(finding, sessions=[])
    evidence = [replace(fact, name="") for fact in finding.evidence]
    return replace(finding, sessions=[], names=[], evidence=evidence)


def _by_id(listed: list[Part]) -> list[Part]:
    """Merge the parts that only their files' names tell apart."""
    sums: dict[str, Amount] = defaultdict(Amount)
    limited = {part.id: part.limited for part in listed}
    for part in listed:
        sums[part.id].add(part.input, part.cost_usd)
    return [
        Part(
            id=part,
            group=parts.group_of(part),
            label=parts.label_of(parts.PartKey(part)),
            input=amount.tokens,
            cost_usd=rounded(amount.usd),
            limited=limited[part],
        )
        for part, amount in sorted(sums.items(), key=lambda pair: pair[1].rank())
    ]
