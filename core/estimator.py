"""Estimates how many tokens a text has, without a tokenizer.

The estimate is a weighted count of character classes, with weights for the model's family, times
a factor for its generation. docs/explain.md says how they were fitted, and how far off they are.
"""

import re
import string
from functools import lru_cache
from typing import Final, NamedTuple

NAME: Final = "character-classes"
VERSION: Final = 1


class _Weights(NamedTuple):
    """Tokens for each UTF-8 byte of a class."""

    lower_case: float
    upper_case: float
    space: float  # also the first byte of a character outside ASCII
    continuation: float  # the other bytes of such a character
    other: float  # digits, punctuation and line breaks


_CLAUDE = _Weights(0.2, 0.36, 0.06, 0.64, 0.87)
_GPT = _Weights(0.18, 0.2, 0.07, 0.38, 0.7)
_NEWER_CLAUDE_FACTOR = 1.35  # from Opus 4.7 on
_UNKNOWN_MODEL_FACTOR = 1.1  # on the weights of GPT, which puts it between the two families

_LOWER_CASE_BYTES = string.ascii_lowercase.encode()
_CLASS_OF_BYTE = bytes.maketrans(
    string.ascii_uppercase.encode() + bytes(range(0xC0, 0x100)), b"A" * 26 + b" " * 64
)
_CLAUDE_VERSION = re.compile(r"claude\D*(\d)(?:[.-](\d)(?!\d))?")


def estimate_tokens(text: str, model: str = "") -> int:
    """Estimate a text's tokens for a model, which may be unknown."""
    return max(round(base_tokens(text, model) * model_factor(model)), bool(text))


def base_tokens(text: str, model: str) -> float:
    """Estimate a text's tokens before `model_factor`. Only the model's family need be known."""
    data = text.encode("utf-8", "surrogatepass")
    rest = data.translate(_CLASS_OF_BYTE, _LOWER_CASE_BYTES)
    uppers, spaces, continuations = rest.count(b"A"), rest.count(b" "), len(data) - len(text)
    lower_case, upper_case, space, continuation, other = _weights_of(model)
    return (
        (len(data) - len(rest)) * lower_case
        + uppers * upper_case
        + spaces * space
        + continuations * continuation
        + (len(rest) - uppers - spaces - continuations) * other
    )


@lru_cache(maxsize=1024)
def model_factor(model: str) -> float:
    """Return how many tokens a model's tokenizer makes of one base token."""
    name = model.lower()
    if version := _CLAUDE_VERSION.search(name):
        return _NEWER_CLAUDE_FACTOR if (int(version[1]), int(version[2] or 0)) >= (4, 7) else 1.0
    return 1.0 if is_known(model) else _UNKNOWN_MODEL_FACTOR


def is_known(model: str) -> bool:
    """Return whether the estimator was fitted to this model's family."""
    return bool(re.search("claude|gpt|codex", model.lower()))


def share_tokenizer(model: str, other: str) -> bool:
    """Return whether two models are known to count a text alike."""
    alike = _weights_of(model) is _weights_of(other) and model_factor(model) == model_factor(other)
    return model == other or (alike and is_known(model) and is_known(other))


@lru_cache(maxsize=1024)
def _weights_of(model: str) -> _Weights:
    return _CLAUDE if "claude" in model.lower() else _GPT
