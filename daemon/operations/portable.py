"""The operations that export a report, and that compare two files, Runs or sessions."""

from typing import TYPE_CHECKING

from msgspec import Raw, Struct

from agentteam.core.errors import InputError
from agentteam.reports.comparison.fingerprints import Declarations
from agentteam.reports.requests import AnalyzeRequest

from .operation import Caller

if TYPE_CHECKING:
    from agentteam.daemon.service import Service


class _File(Struct, forbid_unknown_fields=True):
    name: str
    content: bytes  # as saved, so that the page accepts exactly what the command does


class Pair(Struct, rename="camel", forbid_unknown_fields=True):
    """Two portable reports to compare."""

    baseline: _File
    candidate: _File
    oldest_first: bool = False  # the user did not say which is the baseline


class TwoRuns(Struct, forbid_unknown_fields=True):
    """Two local Runs to compare, under one set of declarations."""

    refs: tuple[str, str] | None = None  # None is the two latest of `agent`
    agent: str | None = None  # None is the caller's project
    declarations: Declarations | None = None
    names: bool = False  # show the user's names, which makes the result unfit to post


class TwoSessions(Struct, forbid_unknown_fields=True):
    """Two sessions to compare, each named as `explain --session` takes it."""

    sessions: tuple[str, str]
    names: bool = False  # show their ids, which makes the result unfit to post


def export(service: "Service", request: AnalyzeRequest, caller: Caller) -> Raw:
    from agentteam.reports.portable.export import export_analysis

    analysis = service.reports.analyze(request, caller.environment)
    return Raw(export_analysis(analysis, service.key, names_folder=service.folder))


def compare(service: "Service", pair: Pair, caller: Caller) -> Raw:
    from agentteam.reports.comparison.compare import compare, oldest_first
    from agentteam.reports.portable.importing import read_portable
    from agentteam.reports.portable.names import known_names

    baseline = read_portable(pair.baseline.content, pair.baseline.name)
    candidate = read_portable(pair.candidate.content, pair.candidate.name)
    if pair.oldest_first:
        baseline, candidate = oldest_first(baseline, candidate)
    names = known_names(service.folder, service.now())
    return Raw(compare(baseline, candidate, names).to_json())


def compare_runs(service: "Service", request: TwoRuns, caller: Caller) -> Raw:
    from agentteam.reports.comparison.runs import compare_runs

    refs = request.refs or _two_latest(service, request.agent, caller)
    baseline, candidate = (
        service.reports.analyze(
            AnalyzeRequest(run=ref, agent=request.agent, declarations=request.declarations),
            caller.environment,
        )
        for ref in refs
    )
    comparison = compare_runs(
        baseline, candidate, service.key, request.declarations, named=request.names
    )
    return Raw(comparison.to_json())


def compare_sessions(service: "Service", request: TwoSessions, caller: Caller) -> Raw:
    from agentteam.reports.comparison.sessions import compare_sessions
    from agentteam.reports.explain.model import ExplainRequest

    baseline, candidate = (
        service.reports.explain(ExplainRequest(session=name), caller) for name in request.sessions
    )
    return Raw(compare_sessions(baseline, candidate, service.now(), named=request.names).to_json())


def _two_latest(service: "Service", agent: str | None, caller: Caller) -> tuple[str, str]:
    """The refs of an Agent's two latest Runs, the earlier one first."""
    if agent is None:
        if (folder := caller.folder) is None:
            raise InputError("Name two Runs, or an Agent: the caller has no working folder.")
        agent = _project_of(service, folder, caller)
    runs = service.reports.analyze(
        AnalyzeRequest(window="7d", agent=agent), caller.environment
    ).runs
    if len(runs) < 2:
        raise InputError(
            f"{agent!r} has {'only one Run' if runs else 'no Runs'} in the last seven days, and a "
            "comparison takes two. Start each with `agentteam token run`. If you gave that an "
            "--agent, give the same here."
        )
    return runs[1].run_ref, runs[0].run_ref


def _project_of(service: "Service", folder: str, caller: Caller) -> str:
    """The name under which a folder's launches are recorded."""
    service.catch_up(caller.environment)  # a new project gets its name with its first launch
    return service.use(lambda collector: collector.recorder.projects.name_of_folder(folder))
