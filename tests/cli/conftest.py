import pytest

from agentteam.core.clock import iso, now
from support.logs import answer, claude_path
from support.machine import Machine


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A machine with one recent call, whose daemon serves all the tests of a module."""
    made = Machine(tmp_path_factory.mktemp("cli"))
    made.write(claude_path(), [answer("a", 0, timestamp=iso(now() - 1000))])
    yield made
    made.close()
