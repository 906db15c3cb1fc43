"""`analyze --export` and `compare` for the page, whose files are the browser's."""

from typing import TYPE_CHECKING

from msgspec import Raw, Struct

from agentteam.reports.requests import AnalyzeRequest

from .operation import Caller

if TYPE_CHECKING:
    from agentteam.daemon.service import Service


class _File(Struct, forbid_unknown_fields=True):
    name: str
    content: bytes  # as saved, so that the page accepts exactly what the command does


class Pair(Struct, forbid_unknown_fields=True):
    """Two portable reports to compare."""

    baseline: _File
    candidate: _File


def export(service: "Service", request: AnalyzeRequest, caller: Caller) -> Raw:
    from agentteam.reports.portable.export import export_analysis

    analysis = service.reports.analyze(request, caller.environment)
    return Raw(export_analysis(analysis, service.key, names_folder=service.folder))


def compare(service: "Service", pair: Pair, caller: Caller) -> Raw:
    from agentteam.reports.comparison.compare import compare
    from agentteam.reports.portable.importing import read_portable
    from agentteam.reports.portable.names import known_names

    baseline = read_portable(pair.baseline.content, pair.baseline.name)
    candidate = read_portable(pair.candidate.content, pair.candidate.name)
    names = known_names(service.folder, service.now())
    return Raw(compare(baseline, candidate, names).to_json())
