"""Reading a portable report that anyone may have written."""

import json
import re
from collections import Counter
from typing import Any, NoReturn

import msgspec

from agentteam.core import limits
from agentteam.core.errors import InputError
from agentteam.core.text import printable
from agentteam.reports.models import ANALYSIS_SCHEMA

from .consistency import contradictions
from .model import Portable

_MAKE_ONE = "Make one with `agentteam token analyze --export FILE`."
_PATTERN = re.compile(r"^Expected `str` matching regex '.*'(?= - at )")
_NOT_AS_WRITTEN = "Expected a fingerprint, word or UTC time in the form that an export writes"


def read_portable(content: bytes, name: str) -> Portable:
    """Raises InputError, which calls the file `name`."""
    try:
        return _decode(content)
    except ValueError as error:
        problem = str(error)
        if len(problem) > 400:  # it can quote a key or a value of any length
            problem = f"{problem[:200]}…{problem[-200:]}"
        raise InputError(printable(f"{name}: {problem}")) from None


def _decode(content: bytes) -> Portable:
    if len(content) > limits.ARTIFACT_BYTES:
        raise ValueError(f"larger than {limits.ARTIFACT_BYTES >> 20} MiB, the limit for a report")
    value = _parse(content)
    _check_kind(value)
    try:
        report = msgspec.convert(value, Portable)
    except msgspec.ValidationError as error:
        raise ValueError(_PATTERN.sub(_NOT_AS_WRITTEN, str(error))) from None
    if problem := next(contradictions(report), None):
        raise ValueError(f"its figures contradict each other: {problem}")
    return report


def _parse(content: bytes) -> object:
    """`json` and not msgspec, which lets the last of two equal keys win."""
    try:
        value = json.loads(
            content, object_pairs_hook=_unique, parse_constant=_no_constant, parse_int=_integer
        )
        msgspec.json.encode(value)  # fails on half a surrogate pair, which nothing could print
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON: {error.msg}, at line {error.lineno}, column {error.colno}"
        ) from None
    except UnicodeError:
        raise ValueError("not valid Unicode text. Save it as UTF-8.") from None
    except RecursionError:
        raise ValueError("nested too deeply to be a report") from None
    return value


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
    schema = value.get("schema") if isinstance(value, dict) else None
    if not isinstance(value, dict) or not isinstance(schema, str):
        raise ValueError(f"not a portable report: it names no `schema`. {_MAKE_ONE}")
    if schema.startswith("agentteam-token-comparison/"):
        raise ValueError(f"a comparison, not a portable report. {_MAKE_ONE}")
    if schema != ANALYSIS_SCHEMA:
        raise ValueError(f"unknown schema `{schema}`. This release reads `{ANALYSIS_SCHEMA}`.")
    if value.get("portable") is False:
        raise ValueError(f"a local report, as --json prints it, not a portable one. {_MAKE_ONE}")
