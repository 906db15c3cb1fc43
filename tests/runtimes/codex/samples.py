"""Codex's kinds of usage record, for `test_conformance.py`."""

from support.logs import codex_line, codex_path, codex_start, codex_usage, usage_record


def usage_records(machine, records):
    log = [
        usage_record(f"resp_{n}", n, (input, read, output), write)
        for n, (input, read, write, output) in enumerate(records, 1)
    ]
    machine.write(codex_path(), [*codex_start(), *log])


def token_count_events(machine, records):
    log = codex_start()
    for second, (input, read, write, output) in enumerate(records, 1):
        total = codex_usage(input, read, output, cache_write_input_tokens=write)
        info = {"total_token_usage": total}
        log.append(codex_line("event_msg", second, type="token_count", info=info))
    machine.write(codex_path(), log)


SAMPLES = {"`token_usage_record`": usage_records, "`token_count` event": token_count_events}
