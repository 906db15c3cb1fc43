"""Mutates the input of Claude Code's status line, and follows it as far as `status`."""

import json
import random

from agentteam.core.home import layout
from agentteam.core.home.locks import lock
from agentteam.daemon.tasks.statusline import FiguresWriter
from support import logs
from support.fuzzing import mutated
from support.limits import claude_limits, redraw, status_line


def try_status_line(machine, seed, batch=10):
    """Raises AssertionError, or whatever the product raised, on a fault."""
    rng, writer = random.Random(f"statusline {seed}"), FiguresWriter(machine.service)
    path = machine.write(logs.claude_path(), [logs.answer("a", 7000)])
    with lock(str(machine.state), layout.DAEMON_LOCK):
        for _ in range(batch):
            expiry = machine.now // 1000 + rng.choice([-9, 9])
            whole = redraw(
                (rng.choice([10, 11]), 100, 20, rng.choice([5, 6])),
                transcript_path=str(path),
                rate_limits=claude_limits(85.5, 3, machine.now),
                prompt_cache={"expires_at": expiry, "recache_tokens_if_cold": 9},
            )
            content = bytearray(json.dumps(mutated([whole], rng)[0]).encode())
            if rng.random() < 0.1:
                start = rng.randrange(len(content))
                content[start : start + rng.randrange(3)] = rng.randbytes(rng.randrange(3))
            machine.write(path, mutated([logs.answer(rng.random(), 7100)], rng), append=True)
            line = status_line(machine, bytes(content))
            assert line.isprintable() and len(line) < 200, line
            assert not any(word in line for word in ("CANARY", "nan", "inf", "-")), line
            machine.now += 1
            for limit in machine.call("now", {})["limits"]:
                assert 0 <= limit["lastUsedPercent"] <= 1000, limit
            writer.refresh()
        assert b"CANARY-" not in machine.stored_bytes()
