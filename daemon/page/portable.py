"""`analyze --export` and `compare` for the page, whose files are the browser's."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from agentteam.daemon.operations import Caller, decode_request
from agentteam.daemon.service import Service
from agentteam.reports.comparison.compare import compare
from agentteam.reports.portable.export import export_analysis
from agentteam.reports.portable.importing import read_portable
from agentteam.reports.portable.names import known_names
from agentteam.reports.requests import AnalyzeRequest


class _File(Struct, forbid_unknown_fields=True):
    name: str
    content: bytes  # as saved, so that the page accepts exactly what the command does


class _Pair(Struct, forbid_unknown_fields=True):
    baseline: _File
    candidate: _File


def _export(service: Service, body: bytes, caller: Caller) -> bytes:
    analysis = service.analyze(decode_request(body, AnalyzeRequest), caller.environment)
    return export_analysis(analysis, service.key, names_folder=service.folder)


def _compare(service: Service, body: bytes, caller: Caller) -> bytes:
    pair = decode_request(body, _Pair)
    baseline, candidate = (
        read_portable(f.content, f.name) for f in (pair.baseline, pair.candidate)
    )
    names = known_names(service.folder, service.now())
    return msgspec.json.encode(compare(baseline, candidate, names))


OPERATIONS: dict[str, Callable[[Service, bytes, Caller], bytes]] = {
    "export": _export,
    "compare": _compare,
}
