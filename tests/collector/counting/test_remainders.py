"""U8's arithmetic, with no database."""

from agentteam.collector.counting.remainders import Strays, unlisted_in
from agentteam.core.model.observation import Observation
from agentteam.core.model.quality import UNPROVED_REMAINDER
from agentteam.runtimes.logs.sessions import Snapshot

PARENT, FORK = 1, 2
UNPROVED = (0, UNPROVED_REMAINDER)


class History:
    def __init__(self, calls, parents=None, strays=()):
        self.calls, self.parents, self.found = calls, parents or {}, strays

    def calls_of(self, session):
        return [call for call in self.calls if call.session == session]

    def ancestors_of(self, session):
        return [self.parents[session]] if session in self.parents else []

    def session_of(self, key):
        return None

    def strays(self, latest, since, covered):
        return self.found


def call(at, input, session=PARENT, model="m"):
    return Observation(at, 0, at, "any", "app", session, 0, "root", "invocation", 0, model, input)


def total(at, input, session=PARENT, model="m", until=None, **fields):
    counts = {model: (input, 0, 0, 0, 0)}
    return Snapshot(session, 1, at, until, "app", counts, runtime="any", **fields)


def remainders(snapshots, *history, **more):
    """The input and flags of each session's remainders."""
    return [
        [(remainder.input, remainder.flags) for remainder in unlisted.remainders.values()]
        for unlisted in unlisted_in(snapshots, History(*history, **more))
    ]


def test_the_remainder_is_the_latest_total_less_the_calls_that_it_covers():
    snapshots = [total(3, 110), total(5, 330, until=6)]
    (unlisted,) = unlisted_in(snapshots, History([call(2, 100), call(4, 200), call(7, 999)]))
    (found,) = unlisted.remainders.values()
    assert (found.input, found.at, found.runtime, found.origin) == (30, 5, "any", "unknown")


def test_a_total_that_is_fully_listed_adds_nothing_and_one_that_is_too_small_is_flagged():
    assert remainders([total(3, 100)], [call(2, 100)]) == [[]]
    assert remainders([total(3, 90)], [call(2, 100)]) == [[UNPROVED]]


def test_a_fork_starts_from_its_parents_total():
    calls = [call(2, 100), call(5, 200, FORK)]
    found = remainders([total(3, 110), total(6, 315, FORK)], calls, {FORK: PARENT})
    assert found == [[(10, 0)], [(5, 0)]]


def test_a_killed_launchs_calls_are_not_in_the_total_and_leave_a_gap():
    found = remainders([total(9, 110, omitted={4: 6})], [call(2, 100), call(5, 200)])
    assert found == [[(10, 0), UNPROVED]]


def test_a_total_under_the_requested_name_covers_the_model_that_answered():
    snapshot = total(3, 110, model="us.anthropic.m-v1:0")
    (unlisted,) = unlisted_in([snapshot], History([call(2, 100)]))
    assert [(found.model, found.input) for found in unlisted.remainders.values()] == [("m", 10)]


def test_strays_are_subtracted_only_if_they_fit_and_flagged_unless_proved():
    def with_strays(input, proved):
        strays = [Strays({"m": (input, 0, 0, 0, 0)}, proved)]
        return remainders([total(3, 150)], [call(2, 100)], strays=strays)[0]

    assert with_strays(40, proved=True) == [(10, 0)]
    assert with_strays(40, proved=False) == [(10, 0), UNPROVED]
    assert with_strays(50, proved=False) == []
    assert with_strays(60, proved=False) == [(50, 0)]
