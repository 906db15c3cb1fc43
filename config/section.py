"""The base class and the value types that every part of tsdb.yaml shares.

Sections are plain dataclasses, which pydantic fills only when there is a file. Most users have
none, and their first reading of the logs should not wait for pydantic to load.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeVar

from annotated_types import MaxLen

from agentteam.core import limits
from agentteam.runtimes.registry import RUNTIMES

if TYPE_CHECKING:
    from pydantic import ConfigDict, GetCoreSchemaHandler
    from pydantic_core import CoreSchema


def key_of(attribute: str) -> str:
    """Return an attribute's key in the file, which is its name in camel case."""
    first, *rest = attribute.split("_")
    return first + "".join(map(str.capitalize, rest))


class Section:
    """A mapping in tsdb.yaml. A subclass checks its keys against each other in `__post_init__`."""

    __pydantic_config__: ClassVar["ConfigDict"] = {
        "alias_generator": key_of,
        "extra": "forbid",
        "allow_inf_nan": False,
        "hide_input_in_errors": True,
    }


class Validator:
    """Annotates a type with a function that returns the value to use, or raises ValueError.

    It is given the value after pydantic has converted it, or with `before` as the file has it.
    """

    def __init__(self, function: Callable[[Any], object], *, before: bool = False) -> None:
        self._function, self._before = function, before

    def __get_pydantic_core_schema__(
        self, source: type, handler: "GetCoreSchemaHandler"
    ) -> "CoreSchema":
        from pydantic import AfterValidator, BeforeValidator

        kind = BeforeValidator if self._before else AfterValidator
        return kind(self._function).__get_pydantic_core_schema__(source, handler)


def matching(pattern: str, phrase: str) -> Validator:
    """Require text to match `pattern` whole. `phrase` tells the user what is allowed."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(phrase)
        return text

    return Validator(check)


def _expand_exponent(value: object) -> object:
    """Read `2e6` as a number, which pydantic does for floats only."""
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?[eE][+-]?[0-9]+", value):
        return float(value)
    return value


def _none_if_null(value: object) -> object:
    return None if isinstance(value, str) and value.lower() == "null" else value


def _known_runtime(name: str) -> str:
    if name not in RUNTIMES:
        raise ValueError(f"is not a runtime. Those are {', '.join(RUNTIMES)}")
    return name


def _label(text: str) -> str:
    """Check a name that reports show and that may become a label in the TSDB."""
    if not text.strip() or not text.isprintable():
        raise ValueError("should be a name on one line")
    return text.strip()


def lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


T = TypeVar("T")
# An optional value that is not text. Templates that quote every value write "null" for none.
OrNull = Annotated[T | None, Validator(_none_if_null, before=True)]
WholeNumber = Annotated[int, Validator(_expand_exponent, before=True)]
Path = Annotated[str, matching(r"[^\x00]+", "should be a path")]
Name = Annotated[str, MaxLen(limits.LABEL_CHARACTERS), Validator(_label)]
RuntimeName = Annotated[str, Validator(_known_runtime)]
