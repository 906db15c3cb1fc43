"""pi's kind of usage record, for `test_conformance.py`."""

from support.formats import pi


def replies(machine, records):
    entries = [pi.reply(n, counts) for n, counts in enumerate(records, 1)]
    machine.write(pi.path(), [pi.header(), *entries])


SAMPLES = {"`usage` of an entry": replies}
