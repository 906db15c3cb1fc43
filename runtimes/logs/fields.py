"""Field types that the runtimes' record Structs share."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw

from agentteam.core import limits
from agentteam.core.decoding import decode_json

Count = Annotated[int, Meta(ge=0, le=limits.TOKENS_PER_OBSERVATION)]
Whole = Annotated[int, Meta(ge=0, le=1 << 53)]  # a time or a position that the state can hold
ABSENT = Raw()  # the default of a field that is left undecoded
# What a decoder raises when a record has an unexpected shape.
ODD_RECORD = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)

_any_value: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


def unpack(raw: Raw) -> Any:
    """Decode a field that was left undecoded. Returns None if the record lacks the field."""
    return decode_json(_any_value, bytes(raw)) if raw else None


def token_count(value: object) -> int:
    """Return a number of tokens that no Struct has checked, or 0 if it cannot be one."""
    return value if type(value) is int and 0 <= value <= limits.TOKENS_PER_OBSERVATION else 0


def nano_usd(cost: object) -> int | None:
    """Convert a logged cost in dollars. Returns None for anything that cannot be one."""
    return round(cost * 1e9) if isinstance(cost, int | float) and 0 <= cost < 1e6 else None
