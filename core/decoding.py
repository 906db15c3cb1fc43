"""Decoding JSON that JavaScript wrote, which may hold broken Unicode."""

import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def decode_json(decoder: msgspec.json.Decoder[T], line: bytes) -> T:
    """Decode one value, or raise ValueError. Half a surrogate pair becomes `?`.

    Runtimes cut strings in the middle of an emoji. msgspec rejects the result; `json` does not.
    """
    try:
        try:
            return decoder.decode(line)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            value = json.loads(line.decode("utf-8-sig", "replace"))
            return decoder.decode(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not one JSON value in UTF-8: {error.msg}, column {error.colno}"
        ) from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
