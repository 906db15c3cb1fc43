"""The size estimator."""

import pytest

from agentteam.core.estimator import base_tokens_by_words, estimate_tokens, share_tokenizer

# 1,000 each of lower case, upper case, spaces and digits, and 100 characters of three bytes
TEXT = "aA 7" * 1000 + "语" * 100


@pytest.mark.parametrize(
    ("model", "tokens"),
    [
        ("claude-sonnet-4-5-20250929", 1624),
        ("us.anthropic.claude-opus-4-20250514-v1:0", 1624),
        ("claude-3-7-sonnet-latest", 1624),
        ("anthropic/claude-opus-4.7", 2192),
        ("claude-sonnet-5", 2192),
        ("gpt-5.3-codex", 1233),
        ("", 1356),
    ],
)
def test_c5_a_size_follows_from_the_character_classes_and_the_model(model, tokens):
    assert estimate_tokens(TEXT, model) == tokens


@pytest.mark.parametrize(("model", "tokens"), [("claude-opus-4-6", 361), ("gpt-5.5", 368)])
def test_prose_is_sized_by_its_words(model, tokens):
    # 300 words, 700 lower-case letters, 300 spaces and 100 full stops
    assert round(base_tokens_by_words("it is odd. " * 100, model)) == tokens


def test_a_long_run_of_letters_is_not_one_word():
    assert base_tokens_by_words("abcde" * 100, "gpt-5.5") == pytest.approx(90)


def test_only_an_empty_text_has_no_size():
    assert [estimate_tokens(text) for text in ("", " ", "\ud83d")] == [0, 1, 1]


def test_only_known_models_of_one_generation_share_a_tokenizer():
    assert share_tokenizer("claude-opus-4-6", "claude-haiku-4-5")
    assert not share_tokenizer("claude-opus-4-6", "claude-opus-4-7")
    assert not share_tokenizer("claude-opus-4-6", "gpt-5.5")
    assert not share_tokenizer("one", "another")
