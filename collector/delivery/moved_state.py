"""Taking over the series that a state left behind, once it is clear that the state was moved.

A state in a new place cannot tell at first whether it was copied or moved, so it leaves its
history to the original. If no original carries on, later corrections would never reach that
history. So after a day the state sends the history again as its own, and zeroes the old series.
"""

from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.state.ceded import Ceded
from agentteam.core.clock import DAY, END_OF_TIME, bucket_of
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import CLAIM, HOST, WRITER

from .comparisons import repeat_later
from .points import values_of
from .server import Server
from .writer import ABANDONED, ORIGINALS, claim_keys
from .writer_series import read_source

_SILENCE = DAY


def take_over_silent_originals(server: Server) -> None:
    """Mark the series of each original that has added nothing for a day, to be withdrawn."""
    with server.reading() as recorder:
        originals = recorder.state.notes.get(ORIGINALS) or []
    for original in originals:
        if original.store != server.tsdb.identity or server.now() - original.left_at < _SILENCE:
            continue
        source = original.host, original.label
        stored = read_source(server.tsdb, [CLAIM, HOST], source)
        seen = (s * 1000 for p in stored if p.measurement is HOST for s in values_of(p.sample))
        is_silent = max(seen, default=0) <= original.left_at
        with server.writing() as recorder:
            notes = recorder.state.notes
            notes.set(ORIGINALS, [o for o in notes.get(ORIGINALS) or [] if o != original])
            if is_silent and claim_keys(stored) <= original.claims:
                notes.set(ABANDONED, [*(notes.get(ABANDONED) or []), (original.store, source)])
                repeat_later(notes, Ceded(recorder.state.db).between(0, END_OF_TIME), 0)


def closing_signature(now: int) -> Point:
    """Return the point that makes an original start new series, should it run again after all."""
    return Point(WRITER, (NO_HOST, "", "taken over"), (bucket_of(now), 1, 1))
