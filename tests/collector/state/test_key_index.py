"""The index gives the same answers whether its keys are packed, partly unpacked or unpacked."""

import random
from contextlib import closing

import pytest

from agentteam.collector.state.database import open_state
from agentteam.collector.state.observations import Observations
from agentteam.core.model.observation import Observation


@pytest.mark.parametrize("bits", [7, 63])  # the bytes of a small key also occur inside others
@pytest.mark.parametrize("steps", [20, 300])
def test_u4_every_stored_key_is_found_and_no_other(tmp_path, bits, steps):
    rng, expected = random.Random(bits), {}
    keys = [rng.getrandbits(rng.choice([bits, 63])) for _ in range(200)]
    with closing(open_state(str(tmp_path))) as db:
        db.execute("BEGIN")
        for _ in range(12):
            store = Observations(db)  # as a daemon that has just started
            for key in rng.choices(keys, k=steps):
                assert store.get(key) == expected.get(key)
                assert (key in store.index.for_many_lookups()) == (key in expected)
                call = Observation(key, 0, 1, "claude", "app", rng.randrange(30), 0, "root", "call")
                if key in expected and rng.random() < 0.3:
                    store.remove(key)
                    del expected[key]
                else:
                    (store.replace if key in expected else store.add)(call)
                    expected[key] = call
            store.save()
