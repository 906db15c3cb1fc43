"""Takes a finding's action, runs the same script again, and checks the saving on the bill."""

import sys

import pytest

from support import mcp_server
from support.metered import Meter, explain_at_meters_rates
from support.runtimes import RUNTIMES

AREAS = (
    "tracker", "calendar", "wiki", "metrics", "billing", "design", "mail", "chat",
    "search", "orders", "reviews", "shipping",
)  # fmt: skip
SECTION = """\
## Working on {0}

The {0} service lives in `services/{0}/`. It owns its own tables, and other services reach it only
through the client in `libs/clients/{0}.py`. Read the design note before you change a public method.

- Run `make test-{0}` before every commit. It starts a database and takes about 40 seconds.
- Never edit a migration that has been released. Add a new one, and test it in both directions.
- Errors that a customer can see must say what went wrong and what to do next.
- Keep request handlers thin: parse the input, call one function, and format the result.
- Times are stored in UTC and money in whole cents. Convert them only at the edge.

```sh
docker compose up -d {0}-db
uv run pytest services/{0} -x -q
```

Ask in the team's channel if a change would need a new queue, a new secret or a paid service.

"""
ABOUT = (
    "Use this server to search, read and update the records of the {0} service. Always look a "
    "record up by its id before you change it, and tell the user what you are about to change. "
    "Results come in pages of 50, newest first; pass the cursor to get the next page. "
)


def instructions(areas):
    return "".join(map(SECTION.format, areas))


@pytest.fixture
def meter(box):
    with Meter(box.provider) as made:
        yield made


def run_script(box, runtime, meter):
    """Run a session of 30 calls from a cold cache. Returns its bill, and its findings by kind."""
    job = box.provider.job(*(runtime.shell(f"echo step {n}") for n in range(29)))
    box.call(*runtime.headless(job.prompt))
    bill, report = meter.settle(), explain_at_meters_rates(box, job.calls[0].request["model"])
    assert report["totals"]["costUsd"] == pytest.approx(bill)
    return bill, {finding["kind"]: finding for finding in report["findings"]}


# Codex sends one short line for a server until it is used, so only several make a finding.
@pytest.mark.parametrize(("name", "servers"), [("claude", 3), ("codex", 12)])
def test_e7_the_bill_falls_by_the_predicted_saving(box, meter, name, servers):
    runtime = RUNTIMES[name]
    box.install(runtime)
    box.write(f"project/{runtime.instructions}", instructions(AREAS))
    for area in AREAS[:servers]:
        server = sys.executable, "-S", mcp_server.__file__, ABOUT.format(area) * 6
        box.call(name, "mcp", "add", area, "--", *server)

    before, found = run_script(box, runtime, meter)
    box.call("sh", "-ec", found["never_used"]["copy"])
    without_servers, found_next = run_script(box, runtime, meter)
    assert before - without_servers == pytest.approx(found["never_used"]["savingUsd"], rel=0.1)

    box.write(f"project/{runtime.instructions}", instructions(AREAS[: len(AREAS) // 2]))
    trimmed, found_last = run_script(box, runtime, meter)
    saving = found_next["instructions"]["savingUsd"]
    assert without_servers - trimmed == pytest.approx(saving, rel=0.1)
    assert found_last == {}
