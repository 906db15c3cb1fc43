"""The base class and the value types that every part of tsdb.yaml shares."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from agentteam.core import limits
from agentteam.runtimes.registry import RUNTIMES


class Section(BaseModel):
    """A mapping in tsdb.yaml. Its keys are the attributes' names in camel case.

    Most users have no file, so validators are built on first use. Give a nested section the
    default `model_construct()`, which needs no validator.
    """

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,  # for Python callers; the loader turns it off
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )


def matching(pattern: str, phrase: str) -> AfterValidator:
    """Require text to match `pattern` whole. `phrase` tells the user what is allowed."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(phrase)
        return text

    return AfterValidator(check)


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
OrNull = Annotated[T | None, BeforeValidator(_none_if_null)]
WholeNumber = Annotated[int, BeforeValidator(_expand_exponent)]
Path = Annotated[str, matching(r"[^\x00]+", "should be a path")]
Name = Annotated[str, Field(max_length=limits.LABEL_CHARACTERS), AfterValidator(_label)]
RuntimeName = Annotated[str, AfterValidator(_known_runtime)]
