"""Which calls a claim stands for."""

import random

import pytest
from msgspec.structs import replace

from agentteam.collector.delivery.claims import Chains
from agentteam.core.model.observation import SENT, Observation


def call(at, input=None, session=1):
    tokens = at * at if input is None else input
    return Observation(at, 0, at, "claude", "app", session, 0, "root", "invocation", input=tokens)


def claims_of(calls):
    return Chains(calls).claims(lambda _: True)


def covered(ours, theirs, shared=()):
    chains, known = Chains(ours), claims_of(shared)
    return sorted(c.offset for claim in claims_of(theirs) for c in chains.covered_by(claim, known))


@pytest.mark.parametrize(
    ("ours", "theirs", "shared", "expected"),
    [
        ([1, 2, 3], [1, 2, 3], [], [1, 2, 3]),
        ([1, 2, 3, 4], [1, 2], [], [1, 2]),  # their copy of the log is older
        ([1, 2], [1, 2, 3, 4], [], [1, 2]),  # ours is
        ([1, 4], [1, 2, 3, 4], [], [1, 4]),  # we lack a sub-agent's log
        ([1, 2, 3, 4, 5], [1, 3, 5], [], [1, 3, 5]),  # they do
        ([1, 2, 3], [1, 2, 4], [1, 2], [1, 2]),  # the session went on in both places
        ([3, 4, 5], [1, 2, 3, 4], [], [3, 4]),  # we lack the log with their first calls
        ([2, 4], [1, 3, 5], [], []),
    ],
)
def test_a_claim_covers_the_calls_in_common(ours, theirs, shared, expected):
    assert covered(*(list(map(call, times)) for times in (ours, theirs, shared))) == expected


def test_another_call_of_the_same_millisecond_is_not_covered():
    assert covered([call(5, 100)], [call(5, 101)]) == []


def test_a_first_call_that_two_releases_read_differently_is_covered():
    assert covered([call(5, 60), call(9)], [call(5, 100), call(9)]) == [5, 9]


def test_a_call_that_one_side_corrected_stays_covered():
    before, after = [call(5, 100)], [call(5, 60)]
    assert covered(after, before, before) == covered(before, after, before) == [5]


def test_an_event_with_no_id_is_covered_only_in_a_copy_of_its_state():
    event = replace(call(5), kind="report", flags=SENT)
    assert (covered([event], [event]), covered([replace(event, key=6)], [event])) == ([5], [])


def test_unrelated_hosts_never_cover_each_other():
    rng = random.Random(1)

    def host():
        times = [rng.randrange(900) * 1000 for _ in range(200)]  # many share a second
        return [call(at, rng.randrange(10**6), rng.randrange(40)) for at in times]

    ours = host()
    assert not any(covered(ours, host()) for _ in range(50))
