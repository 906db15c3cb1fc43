"""R2: a lock ties only the turns that began while it was provably this launch's."""

import json
import os

from agentteam.core.model.events import TieEvent
from agentteam.core.processes import describe
from agentteam.runtimes.launch import session_locks
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.session_locks import Edge, Hold
from support.spooled import spooled


def test_turns_before_and_after_the_hold_are_left_untied(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTTEAM_NO_DAEMON", "1")  # so that the ties stay in the spool
    log = tmp_path / "log"
    hold = Hold("session", 100, lambda: [str(log)])
    looks = [  # when it looks, what it finds held, and what the log has gained by then
        (110, [hold], [("earlier", 99, True), ("first", 100, True)]),
        (120, [hold], [("second", 121, True)]),
        (130, [hold], []),
        (140, [], [("inside", 132, True), ("second", 134, False), ("later", 135, True)]),
        (150, [], []),
    ]

    def running():
        at, held[:], edges = looks.pop(0)
        monkeypatch.setattr(session_locks, "now", lambda: at)
        with log.open("a") as file:
            file.writelines(json.dumps(edge) + "\n" for edge in edges)
        return bool(looks)

    held = []
    launch = RunningLaunch(str(tmp_path), "kimi", describe(os.getpid()))
    launch.running, launch.record_exit = running, lambda: None
    session_locks.watch(launch, lambda: held, lambda line: Edge(*json.loads(line)), pause=0)

    ties = [event.turn for event in spooled(tmp_path) if isinstance(event, TieEvent)]
    assert ties == [None, "first", "second", "inside"]
