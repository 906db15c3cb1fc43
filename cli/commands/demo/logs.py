"""Writes the demo's history: a month of invented sessions, in the runtimes' own formats."""

import random
import uuid
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import msgspec

from agentteam.core.clock import DAY, HOUR, MINUTE, iso
from agentteam.core.home import spool

from .claude import claude_logs
from .codex import codex_logs
from .projects import PROJECTS, Project
from .sessions import WINDOW, Session, invent_calls

_DAYS, _DAYS_WITH_RUNS = 31, 3
# For each project, how many days ago its long sessions were.
_LONG_SESSIONS = {"storefront": (1, 11), "data-pipeline": (4, 9), "billing-api": (5, 12)}


def write_demo(home: Path, state: Path, now: int) -> list[Session]:
    """Write the logs, and record most sessions of the last three days as launches."""
    rng, encoder, written = random.Random(7), msgspec.json.Encoder(), []
    for project in PROJECTS:
        logs_of = claude_logs if project.runtime == "claude" else codex_logs
        for number, session in enumerate(_sessions(rng, project, now)):
            for path, records in logs_of(home, session):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(encoder.encode_lines(records))
            if now - session.start < _DAYS_WITH_RUNS * DAY and number != 1:
                _record_launch(state, session)
            written.append(session)
    return written


def _sessions(rng: random.Random, project: Project, now: int) -> Iterator[Session]:
    """Yield a project's sessions, the latest first. The latest has only just ended."""
    tasks = cycle(project.tasks)
    for days_ago in (0, *range(_DAYS)):
        long = days_ago in _LONG_SESSIONS[project.name]
        if days_ago >= _DAYS_WITH_RUNS and not long and rng.random() < 0.4:
            continue
        branch, title = task = next(tasks)
        calls = invent_calls(rng, project, title, long=long)
        is_latest = not days_ago and task == project.tasks[0]
        ended = rng.randrange(MINUTE, 4 * MINUTE) if is_latest else rng.randrange(HOUR, 16 * HOUR)
        start = now - days_ago * DAY - ended - calls[-1].at
        id, turn = (str(uuid.UUID(int=rng.getrandbits(128), version=4)) for _ in range(2))
        yield Session(project, id, turn, branch, title, start, calls)


def _record_launch(state: Path, session: Session) -> None:
    project, last = session.project, session.calls[-1]
    launch = {"launch": session.id, "at": iso(session.start)}
    spool.append(
        str(state),
        {"type": "launch", "agent": project.name, "runtime": project.runtime, **launch},
        {"type": "tie", "session": session.id, "turn": session.turn, **launch},
        {"type": "gauge", "used": last.input, "size": WINDOW, **launch},
        {"type": "exit", **launch, "at": iso(session.start + last.at + 1000)},
    )
