"""`compare` for the page: two files, Runs or sessions, with advice that names the page's fields."""

import json
import re
from typing import Any

from msgspec import Raw, Struct

from agentteam.core.errors import InputError
from agentteam.daemon.operations import Caller, portable
from agentteam.daemon.page.refs import session_named
from agentteam.daemon.service import Service

# Each rewords a phrase that names a flag or a command. They are applied in this order.
_PAGE_WORDS = [
    (r"with --run, or with the same --window", "from a single Run, or from the same window"),
    (r"with --run\b", "from a single Run"),
    (r"`analyze --run`", "The Run's own page"),
    (r"use `compare --runs`", "compare those Runs here"),
    (r"--outcome success", "the outcome a success"),
    (r"with --changed-variable", "as the changed variable"),
    (r"with --cache-state", "as the cache state"),
    (r"^--(\w+) is", r"The field “\1” is"),
    (r"--([a-z]+)-([a-z]+)", r"\1 \2"),
    (r"--(case|workspace|tools)\b", r"\1"),
]
_ABOUT_RAW_FIGURES = "raw figures"  # the note that points to a command or a JSON key


class Request(Struct, forbid_unknown_fields=True):
    """One of: two exports, two Runs, or the refs of two sessions."""

    files: portable.Pair | None = None
    runs: portable.TwoRuns | None = None
    sessions: tuple[str, str] | None = None


def compare(service: Service, request: Request, caller: Caller) -> dict[str, Any]:
    comparison: dict[str, Any] = json.loads(bytes(_comparison(service, request, caller)))
    for reason in comparison["reasons"]:
        reason.update(
            reason=in_page_words(reason["reason"]), advice=in_page_words(reason["advice"])
        )
    comparison["notes"] = [note for note in comparison["notes"] if _ABOUT_RAW_FIGURES not in note]
    return comparison


def in_page_words(sentence: str) -> str:
    """Reword a sentence that was written for the command line."""
    for pattern, replacement in _PAGE_WORDS:
        sentence = re.sub(rf"(?<![\w.-]){pattern}", replacement, sentence)
    return sentence


def _comparison(service: Service, request: Request, caller: Caller) -> Raw:
    if request.files:
        return portable.compare(service, request.files, caller)
    if request.runs:
        return portable.compare_runs(service, request.runs, caller)
    if not request.sessions:
        raise InputError("Name two files, Runs or sessions.")
    ids = service.reports.from_history(lambda context: context.history.source.ids(), caller)
    baseline, candidate = (session_named(ref, ids, service.key) for ref in request.sessions)
    return portable.compare_sessions(service, portable.TwoSessions((baseline, candidate)), caller)
