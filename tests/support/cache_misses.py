"""A Claude Code session that misses its cache."""

from support import logs


def log_misses(machine, at=logs.START, session="s1"):
    """Five calls, with one miss of each kind that the series tell apart."""
    second, opus = (at - logs.START) / 1000, {"model": "claude-opus-4-1"}
    calls = [
        (0, (0, 0, 10_000, 5), {}),
        (1000, (1000, 0, 10_000, 5), {}),
        (1010, (0, 0, 12_000, 5), opus),
        (1020, (0, 3000, 10_000, 5), opus),
        (1030, (0, 13_000, 500, 5), opus),
    ]
    records = [
        logs.answer(f"{session}{after}", second + after, counts, session=session, **fields)
        for after, counts, fields in calls
    ]
    return machine.write(logs.claude_path(session), records)
