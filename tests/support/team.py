"""Machines that write to a TSDB server, and what that server then really holds."""

import shutil
from contextlib import closing

from agentteam.collector.delivery.points import read_points
from agentteam.collector.delivery.writer_series import read_by_source
from agentteam.collector.state.outbox import with_host
from agentteam.config.settings import load_settings
from agentteam.core import clock
from agentteam.core.clock import DAY, HOUR, MINUTE
from agentteam.tsdb.backends import open_backend
from agentteam.tsdb.schema import FAMILIES, USAGE
from support import logs

# Servers judge a point's age by the real clock, so these tests start at noon yesterday.
NOW = clock.now() // DAY * DAY - 12 * HOUR
EARLIER = NOW - 2 * HOUR


def answer(name, at, input, **fields):
    """A Claude Code call with this much input, and 1 of output."""
    return logs.answer(name, (at - logs.START) / 1000, (input, 0, 0, 1), **fields)


def log_call(machine, name, at, input, *, session="s1", **fields):
    record = answer(name, at, input, session=session, **fields)
    return machine.write(logs.claude_path(session), [record], append=True)


def log_turn(machine, turn, at, input):
    asked = logs.prompt((at - logs.START) / 1000, promptId=turn)
    machine.write(logs.claude_path(), [asked], append=True)
    return log_call(machine, turn, at, input)


def tie(turn, agent):
    about = {"launch": "L", "at": clock.iso(EARLIER - 1000)}
    return [
        {"type": "launch", **about, "agent": agent, "runtime": "claude"},
        {"type": "tie", **about, "session": "s1", "turn": turn},
    ]


def sent(input, at=None, **fields):
    owner = {} if "launch" in fields else {"agent": "bot", "runtime": "custom"}
    when = {"at": clock.iso(at)} if at else {}
    return {"type": "usage", **owner, **when, "input": input, "output": 1, **fields}


def a_run(launch="L1", at=EARLIER, agent="reviewer", inputs=(900, 1100)):
    about = {"launch": launch, "at": clock.iso(at)}
    return [
        {"type": "launch", **about, "agent": agent, "runtime": "custom"},
        {"type": "context", **about, "block": "rules", "class": "controllable", "text": "x" * 400},
        *(
            sent(input, at + n * MINUTE, launch=launch, invocation=f"{launch}{n}", exposed=True)
            for n, input in enumerate(inputs)
        ),
    ]


def stored(machine, measurements, host=None):
    """Read from the machine's TSDB alone, past the outbox. Without `host`, every host's."""
    settings = load_settings(str(machine.state / "tsdb.yaml"))
    with closing(open_backend(settings, str(machine.state))) as tsdb:
        for family in {each.family for each in measurements}:
            tsdb.store_limits(family)
        tsdb.flush()
        if not tsdb.remote:
            return read_points(tsdb, measurements, host)
        found = read_by_source(tsdb, measurements, **({"host": host} if host else {}))
        return [
            with_host(p, "" if host else name)
            for (name, _), points in found.items()
            for p in points
        ]


def stored_input(machine, host=None):
    return sum(point.sample[2] for point in stored(machine, [USAGE], host))


def stored_detail(machine):
    return stored(machine, FAMILIES["detail"])


def pending(machine):
    return sum(machine.service.use(lambda collector: collector.outbox.depth(), deliver=False))


def wait_a_minute(machine):
    """Long enough for a read-back, and for any backoff."""
    machine.service.tsdb.flush()
    machine.now += MINUTE + 1000
    machine.service.catch_up(machine.env)


def settle(machine):
    machine.service.catch_up(machine.env)
    for _ in range(8):
        wait_a_minute(machine)
        sender = machine.service.sender
        if not pending(machine) and not (sender and sender.has_pending):
            return
    raise AssertionError(machine.service.take_notices())


def lose_state(machine):
    machine.restart()
    for path in machine.state.glob("state.sqlite*"):
        path.unlink()


def delete_logs(machine):
    shutil.rmtree(machine.home / ".claude")


def copy_logs(source, target):
    shutil.copytree(source.home / ".claude", target.home / ".claude", dirs_exist_ok=True)
