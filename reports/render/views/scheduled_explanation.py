"""The sections of a scheduled report that say where the money went, and what to change."""

from collections.abc import Iterator

from agentteam.reports.explain import model as local
from agentteam.reports.explain.parts import CAUSE_LABELS, GROUP_LABELS
from agentteam.reports.portable import model as portable
from agentteam.reports.render.document import Count, Dollars, Figure, Text, UserText, joined

from .scheduled_section import Section

_AMOUNTS = {"input": "Input", "costUsd": "Cost"}
_LABELS: dict[str, str] = dict([*GROUP_LABELS.items(), *CAUSE_LABELS.items()])


def explanation_sections(report: local.Explanation | portable.Explanation) -> Iterator[Section]:
    """Yield the sections. A local report must have been through `without_session_text`.

    Groups and parts sum to measured totals, but count as estimates, since those divide them.
    """
    groups = [(_LABELS[group.id], _amounts(group)) for group in report.groups]
    yield Section("groups", "Where it went", "estimate", "Group", _AMOUNTS, groups)
    yield Section(
        key="findings",
        title="What to change (findings overlap, so do not add them)",
        basis="estimate",
        item="Finding",
        columns={"costUsd": "Cost", "savingUsd": "Saving"},
        rows=[
            (_name_of(found), [Dollars(found.cost_usd), Dollars(found.saving_usd)])
            for found in report.findings
        ],
        named=True,
        notes=[_advice(found) for found in report.findings if isinstance(found, local.Finding)],
    )
    parts = [(part.id, _amounts(part)) for part in report.parts]
    yield Section("parts", "By part", "estimate", "Part", _AMOUNTS, parts, named=True)
    yield Section(
        key="misses",
        title="Cache misses",
        basis="measured",
        item="Cause",
        columns={"count": "Misses", "tokens": "Tokens lost", "costUsd": "Extra cost"},
        rows=[
            (
                _LABELS[found.cause],
                [Count(found.count), Count(found.tokens), Dollars(found.cost_usd)],
            )
            for found in report.misses
        ],
    )
    if isinstance(report, local.Explanation):
        yield _sessions(report.sessions)


def _amounts(part: local.Part | local.GroupTotal | portable.Part) -> list[Figure]:
    limited = part.limited
    return [Count(part.input, "input" in limited), Dollars(part.cost_usd, "costUsd" in limited)]


def _name_of(finding: local.Finding | portable.Finding) -> str:
    return f"{finding.kind} {finding.subject or ''}".rstrip()


def _advice(finding: local.Finding) -> Text:
    names = (": ", joined([UserText(name) for name in finding.names])) if finding.names else ""
    assumes = (" ", finding.assumes) if finding.saving_usd is not None else ""
    return finding.title, names, ". ", finding.action, assumes


def _sessions(sessions: list[local.Session]) -> Section:
    """Name each session by its start and project, by which `sessions` finds it again."""

    def figures(session: local.Session) -> list[Figure]:
        limited = session.limited
        return [
            Count(session.calls, "calls" in limited),
            Count(session.input, "input" in limited),
            Count(session.output, "output" in limited),
            Dollars(session.cost_usd, "costUsd" in limited, "costUsd" in session.approximate),
        ]

    return Section(
        key="sessions",
        title="Dearest sessions",
        basis="measured",
        item="Session",
        columns={"calls": "Calls", "input": "Input", "output": "Output", "costUsd": "Cost"},
        rows=[(f"{s.started_at} {s.agent} {s.runtime}", figures(s)) for s in sessions],
        named=True,
    )
