"""Estimates how many tokens a text has, without a tokenizer.

The estimate is a weighted count of character classes, with weights for the model's family, times
a factor for its generation. docs/explain.md says how they were fitted, and how far off they are.
"""

import operator
import re
import string
from functools import lru_cache
from typing import Final, NamedTuple

NAME: Final = "character-classes"
VERSION: Final = 1

# A stored size has the label of what gave it, and sizes under different labels are never added.
LABEL: Final = f"{NAME}@{VERSION}"
SENDER_LABEL: Final = "sender@1"  # an orchestrator measured the size itself
_FORMAT_1_LABEL = "utf8-bytes/4@1"  # which is stored as an empty label

# A text's bytes in each class of `_Weights`. The counts of several texts can be added.
ClassCounts = tuple[int, ...]


class _Weights(NamedTuple):
    """Tokens for each UTF-8 byte of a class."""

    lower_case: float
    upper_case: float
    space: float  # also the first byte of a character outside ASCII
    continuation: float  # the other bytes of such a character
    other: float  # digits, punctuation and line breaks


_CLAUDE = _Weights(0.2, 0.36, 0.06, 0.64, 0.87)
_GPT = _Weights(0.18, 0.2, 0.07, 0.38, 0.7)
# For each family: the weights that go with a count of words, and then the tokens for each word.
_WITH_WORDS = {
    _CLAUDE: (*_Weights(0.05, 0.41, 0.05, 0.64, 0.83), 0.76),
    _GPT: (*_Weights(0, 0.3, 0.04, 0.46, 0.65), 0.97),
}
_LONGEST_MEAN_WORD = 10  # letters
_NEWER_CLAUDE_FACTOR = 1.35  # from Opus 4.7 on
_UNKNOWN_MODEL_FACTOR = 1.1  # on the weights of GPT, which puts it between the two families

_LOWER_CASE_BYTES = string.ascii_lowercase.encode()
_CLASS_OF_BYTE = bytes.maketrans(
    string.ascii_uppercase.encode() + bytes(range(0xC0, 0x100)), b"A" * 26 + b" " * 64
)
_LOWER_CASE_OR_SPACE = b"".join(b"a" if b in _LOWER_CASE_BYTES else b" " for b in range(256))
_CLAUDE_VERSION = re.compile(r"claude\D*(\d)(?:[.-](\d)(?!\d))?")


def estimate_tokens(text: str, model: str = "") -> int:
    """Estimate a text's tokens for a model, which may be unknown."""
    return tokens_of(count_classes(text), model)


def tokens_of(counts: ClassCounts, model: str) -> int:
    """Estimate the tokens of a text that was counted before its model was known."""
    return max(round(_weighted(counts, model) * model_factor(model)), int(any(counts)))


def base_tokens(text: str, model: str) -> float:
    """Estimate a text's tokens before `model_factor`. Only the model's family need be known."""
    return _weighted(count_classes(text), model)


def base_tokens_by_words(text: str, model: str) -> float:
    """Estimate as `base_tokens` does, but count runs of lower case too.

    That is slower, and much closer on prose. It is for the starting context, where one measured
    amount is divided between prose and JSON, and no later step corrects the shares.
    """
    words = f" {text}".encode("ascii", "replace").translate(_LOWER_CASE_OR_SPACE).count(b" a")
    counts = count_classes(text)
    if counts[0] > _LONGEST_MEAN_WORD * words:  # these runs are not words
        return _weighted(counts, model)
    total: float = sum(map(operator.mul, (*counts, words), _WITH_WORDS[_weights_of(model)]))
    return total


def count_classes(text: str) -> ClassCounts:
    data = text.encode("utf-8", "surrogatepass")
    rest = data.translate(_CLASS_OF_BYTE, _LOWER_CASE_BYTES)
    uppers, spaces, continuations = rest.count(b"A"), rest.count(b" "), len(data) - len(text)
    others = len(rest) - uppers - spaces - continuations
    return len(data) - len(rest), uppers, spaces, continuations, others


def add_counts(first: ClassCounts, second: ClassCounts) -> ClassCounts:
    return tuple(map(operator.add, first, second))


def name_and_version(label: str) -> tuple[str, int]:
    """Return the estimator that a stored label stands for."""
    name, _, version = (label or _FORMAT_1_LABEL).rpartition("@")
    return name, int(version)


def _weighted(counts: ClassCounts, model: str) -> float:
    lowers, uppers, spaces, continuations, others = counts
    lower, upper, space, continuation, other = _weights_of(model)
    return (
        lowers * lower
        + uppers * upper
        + spaces * space
        + continuations * continuation
        + others * other
    )


@lru_cache(maxsize=1024)
def model_factor(model: str) -> float:
    """Return how many tokens a model's tokenizer makes of one base token."""
    name = model.lower()
    if version := _CLAUDE_VERSION.search(name):
        return _NEWER_CLAUDE_FACTOR if (int(version[1]), int(version[2] or 0)) >= (4, 7) else 1.0
    return 1.0 if is_known(model) else _UNKNOWN_MODEL_FACTOR


@lru_cache(maxsize=1024)
def is_known(model: str) -> bool:
    """Return whether the estimator was fitted to this model's family."""
    return bool(re.search("claude|gpt|codex", model.lower()))


@lru_cache(maxsize=1024)
def share_tokenizer(model: str, other: str) -> bool:
    """Return whether two models are known to count a text alike."""
    alike = _weights_of(model) is _weights_of(other) and model_factor(model) == model_factor(other)
    return model == other or (alike and is_known(model) and is_known(other))


@lru_cache(maxsize=1024)
def _weights_of(model: str) -> _Weights:
    return _CLAUDE if "claude" in model.lower() else _GPT
