"""The processes that read logs for the collector."""

import subprocess
import sys

import pytest

from agentteam.collector.sources import pool, workers
from agentteam.runtimes.logs.jobs import Cursor, Job
from support.logs import answer

pytestmark = pytest.mark.slow


@pytest.fixture
def spare(monkeypatch):
    """One spare worker, which gets every job in a batch of its own."""
    monkeypatch.setattr(workers, "_spare_cores", lambda: 1)
    monkeypatch.setattr(workers, "_WORTH_A_SPARE", 1)
    monkeypatch.setattr(pool, "_BATCH_BYTES", 1)
    workers.start_spares()
    yield
    workers.end_spares()


def test_a_scan_never_gets_the_answers_of_one_that_was_abandoned(machine, spare):
    """A pass that meets a damaged database is run again while its error still holds its scan."""

    def scan(*numbers):
        paths = [machine.write(f"{n}.jsonl", [answer("a", 0, (1, 0, 0, n))]) for n in numbers]
        jobs = [Job("claude", str(p), (1, p.stat().st_size, 1), Cursor(), False) for p in paths]
        return pool.scan(jobs, machine.service.use(lambda collector: collector.decode_context()))

    abandoned = scan(1, 2, 3)
    next(abandoned)
    results = [decoded for batch in scan(4, 5) for _, decoded in batch]
    abandoned.close()
    assert sorted(decoded.observations[0].output for decoded in results) == [4, 5]


def test_workers_ignore_the_python_variables_that_their_daemon_ignores(machine):
    """A hook starts the daemon with -E, since PYTHONPATH there is the user's project's."""
    project = machine.write("project/msgspec.py", "raise SystemExit").parent
    program = (
        "from agentteam.collector.sources.workers import Worker\n"
        "worker = Worker()\n"
        "worker.send((None, b'\\x90'))  # an empty list of jobs\n"
        "assert worker.receive() == b'\\x90'"
    )
    variables = {**machine.env, "PYTHONPATH": str(project)}
    subprocess.run([sys.executable, "-EPc", program], env=variables, check=True)
