"""Takes Claude Code's subscription limits from the records that its status line leaves."""

from collections.abc import Iterator

from agentteam.core.clock import MINUTE
from agentteam.core.home.statusline import read_record, record_names
from agentteam.core.model.limit_reading import LimitReading


def statusline_readings(state_folder: str, now: int) -> Iterator[LimitReading]:
    """Yield each session's latest readings. Records that have expired are deleted."""
    for name in record_names(state_folder, now):
        if (record := read_record(state_folder, name)) and record.at <= now + MINUTE:
            for minutes, used, resets_at in record.limits:
                yield LimitReading(int(record.at), "claude", "", int(minutes), used, int(resets_at))
