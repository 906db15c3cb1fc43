"""Which of a fork's calls repeat its parent's, with no database."""

from agentteam.collector.counting.fork_replays import replay_flags
from agentteam.core.model.observation import COPY, OWN, REPLAYED, Observation
from agentteam.core.model.quality import UNMARKED_FORK


def call(running_total, at, flags=0):
    return Observation(0, running_total, at, "own", "app", 0, 0, "root", "call", flags)


def flags_of(originals, *forks):
    return [flags for _, flags in replay_flags(originals, forks, parent_is_gone=not originals)]


def test_only_what_the_parent_had_done_before_the_fork_is_a_replay():
    parent = [call(100, at=1), call(200, at=9)]
    assert flags_of(parent, (5, [call(100, 6), call(200, 7), call(300, 8)])) == [REPLAYED, 0, 0]


def test_a_call_that_is_provably_the_forks_own_is_not_compared():
    assert flags_of([call(100, 1)], (5, [call(100, 6, OWN)])) == []


def test_with_the_parent_gone_the_earliest_marked_copy_counts():
    assert flags_of([], (5, [call(100, 5, COPY)]), (6, [call(100, 6, COPY)])) == [0, REPLAYED]


def test_with_the_parent_gone_unmarked_calls_count_once_and_are_flagged():
    found = flags_of([], (5, [call(100, 5)]), (6, [call(100, 6)]))
    assert found == [UNMARKED_FORK, UNMARKED_FORK | REPLAYED]
