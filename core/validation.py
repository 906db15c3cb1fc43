"""What the pydantic models share: a strict base class, and the wording of their errors.

An error names the field and never quotes its value, which may be a prompt or a password.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from pydantic import ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from .errors import FieldError
from .text import printable

Location = tuple[str | int, ...]

_LONGEST_KEY = 80
# pydantic's own message is used for every other type of error.
_PHRASES = {
    "missing": "is required",
    "extra_forbidden": "is an unknown field",
    "unexpected_keyword_argument": "is an unknown field",
    "model_type": "should hold keys and values",
    "dataclass_type": "should hold keys and values",
    "dict_type": "should hold keys and values",
    "tuple_type": "should be a list",
    "list_type": "should be a list",
    "too_long": "should have at most {max_length:,} items",
    "too_short": "should have at least {min_length:,} item",
    "int_parsing": "should be a whole number",
    "int_type": "should be a whole number",
    "int_from_float": "should be a whole number",
    "float_parsing": "should be a number, such as 1.25",
    "bool_parsing": "should be true or false",
}


class Strict:
    """The base of dataclasses that pydantic reads from JSON: camel-case keys, and no coercion."""

    __slots__ = ()
    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(
        strict=True,
        extra="forbid",
        alias_generator=to_camel,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )


class Problem(NamedTuple):
    """What is wrong with an input, and where."""

    location: Location
    phrase: str

    def sentence(self, whole: str) -> str:
        """The message for the user. `whole` names the input, for a problem at its top level."""
        return f"{f'`{_dotted(self.location)}`' if self.location else whole} {self.phrase}"


def first_problem(error: ValidationError) -> Problem:
    """The problem to report. An unknown field comes first: a typo also leaves a field missing."""
    details = min(error.errors(include_url=False), key=lambda found: found["type"] == "missing")
    location = tuple(step for step in details["loc"] if step != "[key]")
    cause = details.get("ctx", {}).get("error")
    if isinstance(cause, FieldError):
        return Problem((*location, cause.field), str(cause))
    if isinstance(cause, ValueError):
        return Problem(location, str(cause))
    return Problem(location, _phrase(details))


def _phrase(details: ErrorDetails) -> str:
    if phrase := _PHRASES.get(details["type"]):
        return phrase.format(**details.get("ctx", {}))
    return f"is not valid: {details['msg']}"


def _dotted(location: Sequence[str | int]) -> str:
    """A location as `schedules[0].name`. An unknown key can be of any length, so keys are cut."""
    steps = (f"[{s}]" if isinstance(s, int) else f".{s[:_LONGEST_KEY]}" for s in location)
    return printable("".join(steps).removeprefix("."))
