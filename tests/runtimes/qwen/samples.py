"""Qwen Code's kinds of usage record, for `test_conformance.py`."""

from support.formats.qwen import EXITS, exit_record, prompt, response, write


def responses(machine, records):
    write(machine, [response(f"r{n}", n, u[0], u[1], u[3]) for n, u in enumerate(records, 1)])


def exit_records(machine, records):
    write(machine, [prompt("p", 1)])
    machine.write(EXITS, [exit_record(0, n, u[0], u[1], u[3]) for n, u in enumerate(records, 2)])


SAMPLES = {"`api_response` event": responses, "`usage_record.jsonl` line": exit_records}
