"""U8 under seeded mixes of resumes, forks, sub-agents, unlisted calls and kills."""

import random
from collections import defaultdict

import pytest

from support.logs import answer, claude_line, claude_path, cost_state, prompt
from support.machine import codes

CLOSING = [{"type": "text", "text": "No response requested."}]


class History:
    """Claude Code's logs, and the input that they prove."""

    def __init__(self, rng, *, marks_copies, kills):
        self.rng, self.marks_copies = rng, marks_copies
        self.files, self.second, self.input = defaultdict(list), 0, 0
        self.listed = 0
        self.saved = {}  # by session: its last total, when that began, and if a kill followed
        for number in range(rng.randint(2, 5)):
            self.launch(self.choose_session(f"s{number}"), killed=kills and rng.random() < 0.3)

    def choose_session(self, new):
        how = self.rng.choice(["new", "resume", "fork"]) if self.saved else "new"
        if how == "new":
            return new
        old = self.rng.choice(list(self.saved))
        if how == "resume":
            return old
        self.saved[new] = self.saved[old]
        mark = {"requestSessionId": old} if self.marks_copies else {}
        said = (line for line in self.files[claude_path(old)] if "message" in line)
        self.files[claude_path(new)] = [{**mark, **line, "sessionId": new} for line in said]
        return new

    def launch(self, session, killed):
        self.second += 10
        log, (before, start, after_kill) = self.files[claude_path(session)], self.restored(session)
        if after_kill:
            closing = {"model": "<synthetic>", "content": CLOSING, "session": session}
            log.append(answer("none", self.second, (0, 0, 0, 0), **closing))
        log.append(prompt(self.second + 0.5, session=session, promptId=str(self.second)))
        total = before or (0, 0, 0, 0)
        for kind in ["root", *self.rng.choices(["root", "sub-agent", "unlisted"], k=2)]:
            self.second += 1
            name, counts = str(self.second), [self.rng.randint(1, 999) for _ in range(4)]
            total = [a + b for a, b in zip(total, counts, strict=True)]
            call = answer(name, self.second, counts, session=session)
            if kind == "root":
                log.append(call)
            elif kind == "sub-agent":
                self.files[claude_path(f"{session}/subagents/agent-{name}")].append(call)
            self.listed += 0 if kind == "unlisted" else sum(counts[:3])
            self.input += 0 if killed and kind == "unlisted" else sum(counts[:3])
        if not killed:
            log.append(claude_line("system", self.second + 0.5, session))
            log.append(cost_state(total, start=start, session=session))
        self.saved[session] = before if killed else total, start, killed

    def restored(self, session):
        total, start, after_kill = self.saved.get(session, (None, 0, False))
        return total, start if total else self.second, after_kill


def read_in_any_order(machine, seed, **kind):
    history = History(rng := random.Random(seed), **kind)
    for path in rng.sample(list(history.files), len(history.files)):
        machine.write(path, history.files[path])
        machine.service.catch_up(machine.env)
    return machine.totals()[0], history, codes(machine.usage())


@pytest.mark.parametrize("seed", range(15))
def test_u8_whole_logs_are_exact(machine, seed):
    found, history, gaps = read_in_any_order(machine, seed, marks_copies=True, kills=False)
    assert (found, gaps) == (history.input, set())


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("kills", [True, False], ids=["kills", "unmarked copies"])
def test_u8_what_cannot_be_proved_is_a_flagged_lower_bound(machine, seed, kills):
    found, history, gaps = read_in_any_order(machine, seed, marks_copies=kills, kills=kills)
    assert history.listed <= found <= history.input  # only unlisted calls may be missing
    assert found == history.input or gaps == {"unproved_remainder"}


def test_u8_sessions_that_start_in_one_millisecond_are_not_forks(machine):
    for session, second, total in (("s1", 1, (11, 100, 20, 6)), ("s2", 2, (40, 300, 60, 20))):
        call = answer(session, second, session=session)
        machine.write(claude_path(session), [call, cost_state(total, session=session)])
    assert (machine.totals()[0], codes(machine.usage())) == (131 + 400, set())


def test_u8_a_fork_of_a_deleted_fork_does_not_count_the_first_again(machine):
    machine.write(claude_path(), [answer("a", 1), cost_state((10, 100, 20, 5))])
    copies = [answer("a", 1, requestSessionId="s1"), answer("b", 10, requestSessionId="gone")]
    fork = [*copies, answer("c", 20), cost_state((30, 300, 60, 15))]
    machine.write(claude_path("f"), [{**line, "sessionId": "f"} for line in fork])
    assert machine.totals()[0] == 390
