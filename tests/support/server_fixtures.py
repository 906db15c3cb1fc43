"""Fixtures that start real TSDB servers, and machines that write to them."""

from contextlib import ExitStack, closing
from itertools import count

import pytest

from support.machine import Machine
from support.servers import InfluxDb, VictoriaMetrics
from support.team import NOW

KINDS = {"victoriametrics": VictoriaMetrics, "influxdb": InfluxDb}


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, cleanup):
    """Starts a server of the named kind."""
    numbers = count()

    def started(kind, *flags, **options):
        folder = tmp_path / f"server{next(numbers)}"
        return cleanup.enter_context(KINDS[kind](folder, *flags, **options))

    return started


@pytest.fixture(params=KINDS)
def server(request, start):
    return start(request.param)


@pytest.fixture(params=["embedded", *KINDS])
def settings(request, start):
    """The lines of tsdb.yaml for each of the three back ends."""
    return "" if request.param == "embedded" else start(request.param).settings


@pytest.fixture
def new_machine(tmp_path, cleanup):
    numbers = count()

    def made(settings, now=NOW):
        machine = cleanup.enter_context(closing(Machine(tmp_path / f"m{next(numbers)}", now)))
        machine.configure(settings)
        return machine

    return made
