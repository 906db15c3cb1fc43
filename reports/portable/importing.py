"""Reads a portable report strictly, since anyone may have written the file."""

import json
from collections import Counter
from typing import Any, NoReturn

from pydantic import ValidationError

from agentteam.core import limits
from agentteam.core.errors import InputError
from agentteam.core.text import printable
from agentteam.core.validation import first_problem
from agentteam.reports.analysis.model import ANALYSIS_SCHEMA

from .consistency import contradictions
from .model import Portable, portable_adapter

_MAKE_ONE = "Make one with `agentteam token analyze --export FILE`."


def read_portable(content: bytes, name: str) -> Portable:
    """Decode and check a file's content. Raises InputError, which calls the file `name`."""
    try:
        return _decode(content)
    except ValueError as error:
        problem = str(error)
        if len(problem) > 400:  # it can quote a key or a schema of any length
            problem = f"{problem[:200]}…{problem[-200:]}"
        raise InputError(printable(f"{name}: {problem}")) from None


def _decode(content: bytes) -> Portable:
    if len(content) > limits.ARTIFACT_BYTES:
        raise ValueError(f"larger than {limits.ARTIFACT_BYTES >> 20} MiB, the limit for a report")
    value, as_utf8 = _parse(content)
    _check_kind(value)
    try:
        report = portable_adapter().validate_json(as_utf8)
    except ValidationError as error:
        raise ValueError(first_problem(error).sentence("the report")) from None
    if problem := next(contradictions(report), None):
        raise ValueError(f"its figures contradict each other: {problem}")
    return report


def _parse(content: bytes) -> tuple[object, bytes]:
    """The file's value, and that value as UTF-8 JSON.

    `json` parses it first, because pydantic lets the last of two equal keys win.
    """
    try:
        value = json.loads(
            content, object_pairs_hook=_unique, parse_constant=_no_constant, parse_int=_integer
        )
        # Encoding fails on half a surrogate pair, which nothing could print.
        return value, json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        if error.doc.lstrip().startswith("{") and error.doc.count("{") > error.doc.count("}"):
            raise ValueError(
                "not JSON, because its end is missing. Copy or export the file again."
            ) from None
        raise ValueError(
            f"not JSON: {error.msg}, at line {error.lineno}, column {error.colno}"
        ) from None
    except UnicodeError:
        raise ValueError("not valid Unicode text. Save it as UTF-8.") from None
    except RecursionError:
        raise ValueError("nested too deeply to be a report") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"duplicate key `{key}`")
    return found


def _no_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number that a report can hold")


def _integer(digits: str) -> int:
    if len(digits) > 30:
        raise ValueError(f"a number of {len(digits):,} digits is too large")
    return int(digits)


def _check_kind(value: object) -> None:
    """Refuse the files that people give by mistake, each with a message of its own."""
    schema = value.get("schema") if isinstance(value, dict) else None
    if not isinstance(value, dict) or not isinstance(schema, str):
        raise ValueError(f"not a portable report: it names no `schema`. {_MAKE_ONE}")
    if schema.startswith("agentteam-token-comparison/"):
        raise ValueError(f"a comparison, not a portable report. {_MAKE_ONE}")
    if schema != ANALYSIS_SCHEMA:
        raise ValueError(f"unknown schema `{schema}`. This release reads `{ANALYSIS_SCHEMA}`.")
    if value.get("portable") is False:
        raise ValueError(f"a local report, as --json prints it, not a portable one. {_MAKE_ONE}")
    if value.get("portable") is not True:  # pydantic takes 1 for the literal True
        raise ValueError("`portable` should be true")
