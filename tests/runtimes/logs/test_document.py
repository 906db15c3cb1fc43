"""Logs that are rewritten whole, on a toy format."""

import json
import re

import msgspec

from agentteam.core import limits
from agentteam.core.home.keys import Key
from agentteam.core.model import quality
from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState
from agentteam.runtimes.logs.document import read_document
from agentteam.runtimes.logs.jobs import Cursor, Job
from support.machine import NOON


class Call(msgspec.Struct):
    id: int
    tokens: int


class Toy(LogDecoder):
    looks_like_usage = re.compile(rb'"tokens"')
    decoder, state_type, highest_major = msgspec.json.Decoder(Call), LogState, 1

    def feed(self, records):
        for call in records:
            about = call.id, 0, NOON, "toy", "", 0, 0, "root", "call"
            self.emit(Observation(*about, input=call.tokens))


def read(tmp_path, text, cursor=None):
    def split(document):
        return map(bytes, msgspec.json.decode(document, type=list[msgspec.Raw]))

    (path := tmp_path / "session.json").write_text(text)
    job = Job("toy", str(path), (1, 1, 1), cursor or Cursor(), False)
    return read_document(Toy, split, job, DecodeContext(b"salt", Key(b"key"), NOON))


def test_each_read_is_whole_and_a_bad_record_costs_only_itself(tmp_path):
    first = read(tmp_path, '[{"id": 1, "tokens": 5}]')
    calls = [{"id": 1, "tokens": 7}, {"id": 2, "tokens": "many"}, {"id": 3, "tokens": 9}]
    second = read(tmp_path, json.dumps(calls, indent=2), first.cursor)
    found = [(call.input, call.flags) for call in second.observations]
    assert found == [(7, 0), (0, quality.UNKNOWN_FORMAT), (9, 0)]
    assert second.cursor.skipped == 1


def test_a_file_that_is_cut_short_is_a_problem_and_an_empty_one_is_not(tmp_path):
    assert read(tmp_path, '[{"id": 1, "tokens": 5}, {"i').problem
    assert not read(tmp_path, "").problem


def test_a_file_past_the_limit_is_flagged(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LOG_LINE_BYTES", 10)
    (gap,) = read(tmp_path, '[{"id": 1, "tokens": 5}]').observations
    assert gap.flags == quality.TOO_LARGE
