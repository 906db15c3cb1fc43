"""Finds out whether a log still has the records from which some calls were counted."""

import re
from collections.abc import Iterable

from agentteam.core.clock import iso
from agentteam.core.limits import MIB
from agentteam.runtimes.logs.jsonl import open_log

_TIME = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}|\d{13}")
_OVERLAP = 32  # more than any match, so that a time across two reads is found


def times_missing_from(paths: Iterable[str], times: Iterable[int]) -> set[int]:
    """Return the times that no record of these logs has, in ISO form or as milliseconds.

    This looks at the bytes, so that the answer does not depend on what any adapter skips.
    """
    missing = set(times)
    spellings = {text.encode(): at for at in missing for text in (iso(at)[:-1], str(at))}
    for path in paths:
        try:
            with open_log(path) as file:
                text = b""
                while missing and (more := file.read(MIB)):
                    text = text[-_OVERLAP:] + more
                    missing -= {
                        spellings[found] for found in spellings.keys() & _TIME.findall(text)
                    }
        except OSError:
            continue  # what it may hold stays missing
    return missing
