"""Events are decoded strictly, and an error never quotes a value."""

import json

import pytest

from agentteam.core.errors import InputError
from agentteam.core.model.events import decode_events

USAGE = {"type": "usage", "launch": "L", "input": 900, "output": 1}
EVERY_FIELD = [
    {"type": "launch", "launch": "L", "runtime": "r", "agent": "a", "cwd": "/", "pid": 1}
    | {"version": "1", "model": "m", "build": "b", "logEnvironment": {"HOME": "/"}},
    {"type": "context", "launch": "L", "block": "b", "class": "runtime", "text": "CANARY"},
    {"type": "task", "launch": "L", "text": "CANARY", "id": 1, "at": "2026-12-20T10:00:00Z"},
    USAGE | {"origin": "root", "tier": "fast", "counter": {"scope": "s", "generation": 1}},
    {"type": "tie", "launch": "L", "session": "s", "blocks": []},
]


def decode(event):
    [(_, decoded)] = decode_events(
        event if isinstance(event, bytes) else json.dumps(event).encode()
    )
    return decoded


@pytest.mark.parametrize("event", EVERY_FIELD, ids=lambda event: event["type"])
def test_p1_an_error_names_the_field_and_quotes_no_value(event):
    decode(event)
    for field in event:
        for value in (["CANARY"], {"HOME": ["CANARY"]}, "CANARY" * 200):
            if isinstance(value, str) and field in ("text", "cwd"):
                continue
            with pytest.raises(InputError, match=f"^line 1: `{field}[`.[]") as refusal:
                decode(event | {field: value})
            assert "CANARY" not in str(refusal.value)


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (USAGE | {"input": "900"}, "`input` should be a whole number"),
        (USAGE | {"input": True}, "`input` should be a whole number"),
        (USAGE | {"input": 900.5}, "`input` should be a whole number"),
        (USAGE | {"cache_read": 5}, "`cache_read` is an unknown field"),
        (USAGE | {"id": []}, "`id` should be a whole number, or 1 to 512 characters"),
        (USAGE | {"counter": {"scope": "s"}}, "`counter.generation` is required"),
        ({"launch": "L"}, "`type` is required"),
        (["CANARY"], "an event should hold keys and values"),
        (b'{"text": "CANARY', "not one JSON value in UTF-8: .*, column 10. Each line .*"),
        (b'[\n{"type": "exit", "launch": "L"}\n]', ".* Each line should hold one whole event"),
        (b"[" * 100_000, "nested too deeply.*"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_says_what_is_wrong(event, message):
    with pytest.raises(InputError, match=f"^line 1: {message}$"):
        decode(event)


def test_counts_as_a_data_frame_writes_them_are_whole_numbers():
    event = decode(USAGE | {"input": 900.0, "id": 7.0})
    assert repr((event.input, event.id)) == "(900, 7)"


def test_text_that_was_cut_inside_a_character_is_taken():
    assert decode({"type": "task", "launch": "L", "text": "a\ud83d"}).text == "a?"
    assert decode(b'{"type": "task", "launch": "L", "text": "a\xc3"}').text == "a\ufffd"
