import os
import signal

import pytest
from hypothesis import settings

from support.machine import NOON, Machine

pytest_plugins = ["support.server_fixtures"]

# Tests see no other variable of the caller's. Many change what the product does: a runtime's home,
# the mark of an agent's shell, `CI`, `TZ`, a proxy.
_KEPT = ("PATH", "HOME", "LANG", "TMPDIR", "AGENTTEAM_SHARED", "AGENTTEAM_REQUIRE_ALL")
for name in list(os.environ):
    if name not in _KEPT and not name.startswith("PYTEST_"):
        del os.environ[name]

# A shell's background job ignores SIGINT, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_environment(monkeypatch, tmp_path_factory):
    """No test can reach the real home."""
    scratch = tmp_path_factory.mktemp("environment")
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("AGENTTEAM_HOME", str(scratch / "state"))


@pytest.fixture
def machine(tmp_path):
    """On a clock that the test controls, which starts at NOON."""
    made = Machine(tmp_path / "machine", NOON)
    yield made
    made.close()


@pytest.fixture
def real_time_machine(tmp_path):
    made = Machine(tmp_path / "machine")
    yield made
    made.close()
