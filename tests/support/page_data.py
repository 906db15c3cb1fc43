"""Logs and launches for the dashboard's tests, whose daemon runs on the real clock."""

from agentteam.core import clock
from support import logs
from support.machine import lines
from support.timelines import Session


def recent(name="s1", project="app", *, minutes_ago=3, **fields):
    """Start a Claude Code session a few minutes ago."""
    second = (clock.now() - logs.START) // 1000 - 60 * minutes_ago
    return Session(name, second=second, cwd=f"/work/{project}", **fields)


def log_call(host, name, project="app", counts=(10, 100, 20, 5), *, ago=1000, **fields):
    """Append one call to a project's only session. By default it has 135 tokens."""
    about = {"session": project, "cwd": f"/work/{project}", **fields}
    record = logs.answer(name, 0, counts, timestamp=clock.iso(clock.now() - ago), **about)
    host.write(logs.claude_path(project, project), [record], append=True)


def launch(name, *, agent="reviewer", blocks=None, minutes_ago=1, **usage):
    """Return the events of a Run of two calls. `blocks` gives each block's size in words."""
    blocks, at = blocks or {"rules": 400}, clock.iso(clock.now() - 60_000 * minutes_ago)
    input = 1000 + sum(blocks.values())
    call = {"model": logs.SONNET, "exposed": True, "input": input, "cacheRead": 600, "output": 40}
    events = [
        {"type": "launch", "agent": agent, "runtime": "opencode", "version": "1.19.5"},
        *(
            {"type": "context", "block": block, "class": "controllable", "text": "word" * size}
            for block, size in blocks.items()
        ),
        {"type": "task", "text": "Review it."},
        *({"type": "usage", "invocation": f"{name}{n}", **call, **usage} for n in range(2)),
        {"type": "exit"},
    ]
    return [{**event, "launch": name, "at": at} for event in events]


def ingest(host, *launches):
    """Turn detailed collection on, and send these launches."""
    host.cli("analyze")
    host.cli("ingest", "-", input=lines(event for events in launches for event in events))
