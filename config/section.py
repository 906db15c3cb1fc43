"""The base class and the value types that every part of tsdb.yaml shares."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel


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


T = TypeVar("T")
# An optional value that is not text. Templates that quote every value write "null" for none.
OrNull = Annotated[T | None, BeforeValidator(_none_if_null)]
WholeNumber = Annotated[int, BeforeValidator(_expand_exponent)]
Path = Annotated[str, matching(r"[^\x00]+", "should be a path")]
