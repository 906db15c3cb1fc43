"""Copilot CLI's kinds of usage record, for `test_conformance.py`."""

from functools import partial

from support.formats import copilot


def usage_records(machine, records):
    turns = [event for n, counts in enumerate(records, 1) for event in copilot.turn(n, counts)]
    machine.write(copilot.path(), [copilot.start(), *turns])


def rows(machine, records):
    copilot.add_rows(machine.home, [copilot.row(n, counts) for n, counts in enumerate(records)])


def shutdowns(version, machine, records):
    log = [copilot.start(version=version)]
    for n, counts in enumerate(records, 1):
        log += [*copilot.older_turn(10 * n), copilot.shutdown(10 * n + 1, counts)]
        log.append(copilot.resume(10 * n + 2))
    machine.write(copilot.path(), log)


SAMPLES = {
    "`session.usage_record`": usage_records,
    "`assistant_usage_events` row": rows,
    "`session.shutdown`, of the session": partial(shutdowns, "1.0.83"),
    "`session.shutdown`, of one launch": partial(shutdowns, "1.0.40"),
}
