"""Gemini CLI's kinds of usage record, for `test_conformance.py`."""

from functools import partial

from support.formats.gemini import answer, write


def messages(name, machine, records):
    log = [answer(f"m{n}", n, used[0], used[1], used[3]) for n, used in enumerate(records, 1)]
    write(machine, log, name=name)


SAMPLES = {
    "`gemini` line": partial(messages, "session-1.jsonl"),
    "`gemini` message in a `.json` file": partial(messages, "session-1.json"),
}
